from studio.cli import tools  # noqa: F401  (it adds commands to a group below)
from studio.cli.drafts import draft
from studio.cli.sources import source, studio

commands = [source, studio, draft]
