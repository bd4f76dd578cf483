"""The `tertulia` command. A failure ends in a sentence that says what to do, not a traceback."""

import argparse
import contextlib
import errno
import signal
import sys
import tempfile
import threading
import webbrowser
from pathlib import Path

from tertulia.site import SiteError, cache
from tertulia.site.build import build
from tertulia.site.serve import Server
from tertulia.site.sources import PROJECT

PORT = 8642


def main(argv: list[str] | None = None) -> None:
    options = _parser().parse_args(argv)
    try:
        options.run(options)
    except (SiteError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument(
        "--config", type=Path, metavar="FILE", help="your settings (default: ./tertulia.toml)"
    )
    shared.add_argument("--no-starter", action="store_true", help="leave out the 145 MB model")

    parser = argparse.ArgumentParser(prog="tertulia", description=PROJECT["description"])
    parser.add_argument("--version", action="version", version=PROJECT["version"])
    commands = parser.add_subparsers(dest="command", required=True)

    serve = commands.add_parser("serve", parents=[shared], help="build, serve and open the page")
    serve.add_argument("--port", type=_port, default=PORT, help="0 for any (default: %(default)s)")
    serve.add_argument("--no-open", action="store_true", help="do not open a browser")
    serve.set_defaults(run=_serve)

    write = commands.add_parser("build", parents=[shared], help="write the static site to a folder")
    write.add_argument("--out", type=Path, default="dist", metavar="DIR", help="(default: dist)")
    write.set_defaults(run=_build)
    return parser


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text} is not a number from 0 to 65535")
    return int(text)


def _build(options: argparse.Namespace) -> None:
    build(options.out, options.config, not options.no_starter)
    print(f"The site is in {options.out.resolve()}")


def _serve(options: argparse.Namespace) -> None:
    for ending in signal.Signals:  # each ends us as Ctrl+C does, which removes the folder below
        if ending.name in ("SIGTERM", "SIGHUP") and signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    cache.folder().mkdir(parents=True, exist_ok=True)
    with (
        contextlib.suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(dir=cache.folder(), prefix="serving-") as folder,
    ):
        _listen(Path(folder), options.port).server_close()  # a busy port fails before a long build
        build(Path(folder), options.config, not options.no_starter)
        with _listen(Path(folder), options.port) as server:
            print(f"Tertulia is at {server.origin}/ (Ctrl+C stops it)", flush=True)
            if not options.no_open:
                threading.Thread(target=webbrowser.open, args=[server.origin], daemon=True).start()
            server.serve_forever()


def _listen(folder: Path, port: int) -> Server:
    """A browser keeps chats and models per port, so a busy port is never swapped for another."""
    try:
        return Server({"/": folder}, port)
    except OSError as error:
        reason = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error})"
        raise SiteError(f"Port {port} {reason}. Choose another with --port.") from error
