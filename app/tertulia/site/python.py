"""The page's Python: precompiled for our own page, and as a wheel and stock Pyodide for others.

Compiling the standard library is most of Pyodide's start-up, so Pyodide does it here, under Node.
Bytecode is larger than source, so our page's copy leaves out what the package never imports.
"""

import base64
import gzip
import hashlib
import io
import json
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

from tertulia.site import packages
from tertulia.site.cache import cached
from tertulia.site.sources import HERE, PROJECT, ROOT, page_package, read_tree

WHEEL = f"tertulia-{PROJECT['version']}-py3-none-any.whl"
RUNTIME = ("pyodide.asm.mjs", "pyodide.asm.wasm")

# A browser test imports everything that the package names, so a wrong entry here fails it.
LEFT_OUT = """
    __hello__ __phello__ _pydatetime _pydecimal _pyio _pyrepl _ssl antigravity argparse bdb cProfile
    cmd compileall configparser ctypes dbm doctest email filecmp fileinput ftplib getopt getpass
    gettext http imaplib mailbox modulefinder multiprocessing netrc optparse pdb
    pickletools plistlib poplib profile pstats pty py_compile pyclbr pydoc rlcompleter sched shelve
    smtplib socketserver sqlite3 symtable tabnanny tarfile this timeit trace tty unittest wave
    wsgiref xml xmlrpc zipapp zoneinfo
""".split()  # noqa: SIM905
KEPT_ENCODINGS = ("__init__", "aliases", "ascii", "cp437", "cp1252", "latin_1", "utf_", "unicode_")


def page_runtime() -> dict[str, bytes]:
    """The files that app/web/js/python.js loads."""
    pyodide = packages.node_modules() / "pyodide"
    return {name: (pyodide / name).read_bytes() for name in RUNTIME} | {
        "stdlib.zip": _stdlib().read_bytes(),
        "app.pack": _app().read_bytes(),
    }


def stock_pyodide() -> dict[str, bytes]:
    """Pyodide as published, with a lock file that offers the one package we host: micropip."""
    pyodide, wheel = packages.node_modules() / "pyodide", packages.micropip()
    lock = json.loads((pyodide / "pyodide-lock.json").read_bytes())
    lock["packages"]["micropip"] |= {"file_name": wheel.name, "sha256": packages.MICROPIP_SHA256}
    names = (*RUNTIME, "pyodide.mjs", "python_stdlib.zip")
    return {name: (pyodide / name).read_bytes() for name in names} | {
        "pyodide-lock.json": json.dumps(lock).encode(),
        wheel.name: wheel.read_bytes(),
    }


def library_wheel() -> bytes:
    """The package as micropip installs it: no site builder and no dependencies."""
    info = f"tertulia-{PROJECT['version']}.dist-info"
    files = page_package() | {
        f"{info}/licenses/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{info}/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/METADATA": (
            f"Metadata-Version: 2.4\nName: tertulia\nVersion: {PROJECT['version']}\n"
            f"Summary: {PROJECT['description']}\nLicense-Expression: {PROJECT['license']}\n"
        ).encode(),
    }
    record = ""
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        record += f"{name},sha256={digest},{len(data)}\n"
    return _zip(files | {f"{info}/RECORD": f"{record}{info}/RECORD,,\n".encode()})


def _stdlib() -> Path:
    def make(target: Path) -> None:
        with zipfile.ZipFile(packages.node_modules() / "pyodide/python_stdlib.zip") as stock:
            sources = {name: stock.read(name) for name in stock.namelist() if _is_kept(name)}
        (target / "stdlib.zip").write_bytes(_zip(_compile(sources)))

    return cached("stdlib", _inputs({}), "Compiling the standard library", make) / "stdlib.zip"


def _is_kept(name: str) -> bool:
    top, _, rest = name.partition("/")
    if top == "encodings" and not rest.startswith(KEPT_ENCODINGS):
        return False
    return name.endswith(".py") and top.removesuffix(".py") not in LEFT_OUT


def _app() -> Path:
    """A gzipped tar. It is not named .gz, because some hosts would serve that already unpacked."""
    sources = page_package()

    def make(target: Path) -> None:
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w", format=tarfile.USTAR_FORMAT) as archive:
            for name, data in _compile(sources, _stdlib()).items():
                member = tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
        (target / "app.pack").write_bytes(gzip.compress(buffer.getvalue(), mtime=0))

    return cached("app", _inputs(sources), "Compiling Tertulia", make) / "app.pack"


def _inputs(sources: dict[str, bytes]) -> Iterable[str | bytes]:
    tools = (ROOT / "package-lock.json", Path(__file__), HERE / "compile.mjs")
    return [*(tool.read_bytes() for tool in tools), *sources, *sources.values()]


def _compile(files: dict[str, bytes], stdlib: Path | None = None) -> dict[str, bytes]:
    """`files` with each source replaced by its bytecode."""
    with tempfile.TemporaryDirectory() as scratch:
        archive, out = Path(scratch, "sources.zip"), Path(scratch, "out")
        archive.write_bytes(_zip(files))
        out.mkdir()
        job = {"archive": archive, "out": out, "stdlib": stdlib}
        packages.run_node("compile.mjs", job, "The Python sources could not be compiled.")
        return read_tree(out)


def _zip(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 9)
    return buffer.getvalue()
