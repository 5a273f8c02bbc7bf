"""Score a file as a route would, with no server."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import NoReturn

_NOT_PASSED = 1
_REFUSED = 2  # as for arguments that argparse refuses


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if a rule of `require` is not met, and 2 for a refusal."
    parser.add_argument("route", help="such as classification/evaluate")
    parser.add_argument("file", help="in any format that the routes take, or - for standard input")
    parser.add_argument(
        "parameters",
        nargs="*",
        default=[],
        type=_parameter,
        metavar="name=value",
        help="as in a query",
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--text", action="store_true", help="print tables (default on a terminal)")
    form.add_argument("--json", action="store_true", help="print the route's JSON")
    parser.add_argument("--content-type", default="", help="such as 'text/csv; charset=utf-16'")


def run(arguments: Namespace) -> None:
    from app.commands.local_scoring import LocalRequest
    from app.core.errors import Refusal
    from app.settings import BadSettings

    request = LocalRequest(
        arguments.route, arguments.file, arguments.parameters, arguments.content_type
    )
    as_text = arguments.text or (sys.stdout.isatty() and not arguments.json)
    try:
        output, passed = request.answer(as_text=as_text)
    except Refusal as refusal:
        for fault in refusal.faults:
            print(f"scoreline: {fault.message}", file=sys.stderr)
        _exit(_REFUSED)
    except BadSettings as complaint:
        print(complaint, file=sys.stderr)
        _exit(_REFUSED)
    sys.stdout.buffer.write(output)
    _exit(0 if passed else _NOT_PASSED)


def _exit(status: int) -> NoReturn:
    """A thread of pyarrow's that lets go of the file while Python shuts down aborts the process."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def _parameter(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} is not name=value")
    return name, value
