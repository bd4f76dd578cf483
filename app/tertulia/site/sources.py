"""Where the site's sources are. A wheel carries a copy of them, laid out as in the checkout."""

import tomllib
from pathlib import Path

HERE = Path(__file__).parent
PACKAGE = HERE.parent
ROOT = HERE / "project" if (HERE / "project").is_dir() else PACKAGE.parents[1]
WEB = ROOT / "app" / "web"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def read_tree(folder: Path) -> dict[str, bytes]:
    """The files under `folder` by relative path, in order, less caches and hidden files."""
    names = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        name.as_posix(): (folder / name).read_bytes()
        for name in names
        if not any(part.startswith(".") or part == "__pycache__" for part in name.parts)
    }


def page_package() -> dict[str, bytes]:
    """The files of the `tertulia` package that run in the page."""
    files = read_tree(PACKAGE).items()
    return {f"tertulia/{name}": data for name, data in files if not name.startswith("site/")}
