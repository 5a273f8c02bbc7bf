"""The `scoreline` command."""

import argparse
import sys

from app import __version__
from app.commands import backup, demo, openapi, restore, run, serve
from app.process import configure_libraries


def main() -> None:
    parser = argparse.ArgumentParser(prog="scoreline", description="Score predictions over HTTP.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="command")
    for module in (serve, run, demo, backup, restore, openapi):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(command=command, run=module.run)
    # Only a command's own parser can take flags between its other arguments.
    chosen, _ = parser.parse_known_args()
    arguments = chosen.command.parse_intermixed_args(sys.argv[2:])
    configure_libraries()
    arguments.run(arguments)
