"""Run the service."""

import gc
import socket
import sys
from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", help="the address to listen on (default 127.0.0.1)")
    parser.add_argument("--port", type=int, help="default 8000")
    parser.add_argument("--workers", type=int, help="processes (default: one for each CPU)")


def run(arguments: Namespace) -> None:
    gc.disable()  # imports make many objects and no garbage
    from app.main import create_app
    from app.server.workers import serve
    from app.settings import load_settings

    given = {name: getattr(arguments, name) for name in ("host", "port", "workers")}
    settings = load_settings(**{name: value for name, value in given.items() if value is not None})
    listener = _listen(settings.host, settings.port)
    app = create_app(settings)
    app.state.admission.allocator.tune()
    gc.freeze()  # collections skip all that exists by now, and leave its pages shared by workers
    gc.set_threshold(10_000)  # by default, a few requests that wait together set off collections
    gc.enable()
    serve(app, listener)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        sys.exit(f"scoreline: cannot listen on {host}:{port}: {cause}. Change --host or --port.")
