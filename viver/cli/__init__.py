from viver.cli.accounts import token, user
from viver.cli.jobs import job
from viver.cli.processes import demo, serve, worker
from viver.cli.upkeep import audit_log, backup, doctor, restore

commands = [demo, serve, worker, user, token, job, doctor, backup, restore, audit_log]
