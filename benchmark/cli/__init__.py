from benchmark.files import cli as files

commands = [*files.commands]
