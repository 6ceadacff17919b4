#!/usr/bin/env python
"""Django's commands, with this home's database running for as long as they do."""

import sys

from django.core.management import execute_from_command_line

from viver import runtime

if __name__ == "__main__":
    runtime.start_servers()
    execute_from_command_line(sys.argv)
