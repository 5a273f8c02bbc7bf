"""The `scoreline` command."""

import argparse

from app import __version__
from app.commands import demo, openapi, serve
from app.process import configure_libraries


def main() -> None:
    parser = argparse.ArgumentParser(prog="scoreline", description="Score predictions over HTTP.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="command")
    for module in (serve, demo, openapi):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    arguments = parser.parse_args()
    configure_libraries()
    arguments.run(arguments)
