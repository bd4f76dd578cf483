# Shared by the other scripts. `setup LOCK` makes .venv hold what LOCK pins, and activates it.
# It runs from the repository root, and touches the network only when the pins have changed.

fail() {
  echo "$1" >&2
  exit 1
}

find_python() {
  for candidate in python3 python3.14 python3.13 python3.12 python3.11 python; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  fail "Tertulia needs Python 3.11 or later. Install it from https://www.python.org/downloads/."
}

setup() {
  stamp=".venv/$(basename "$1").installed"
  wanted="$PWD $(cat "$1" pyproject.toml | cksum)"
  if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
    python=$(find_python)
    echo "Installing Python packages into .venv ..." >&2
    .venv/bin/python -m pip --version >/dev/null 2>&1 || "$python" -m venv --clear .venv ||
      fail "Python could not make a virtual environment. On Debian, install python3-venv."
    .venv/bin/python -m pip install --disable-pip-version-check -r "$1" -e . >&2 ||
      fail "The Python packages could not be installed. The first start needs the network."
    echo "$wanted" >"$stamp"
  fi
  PATH="$PWD/.venv/bin:$PATH"
}
