from viver.cli.accounts import token, user
from viver.cli.jobs import job
from viver.cli.processes import demo, serve, worker

commands = [demo, serve, worker, user, token, job]
