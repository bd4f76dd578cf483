"""One set of checks on both engines: Blink's Prompt API, and wllama with the starter model."""

import re

import pytest

from guest import source

CHECKS = source("session_checks.py")
BOTH, LOCAL = (re.findall(rf"async def ({kind}_\w+)", CHECKS) for kind in ("both", "local"))


def prepared(app, model):
    app.py(f"{CHECKS}\nmodel = {model!r}")
    return app


@pytest.fixture(scope="module")
def native(open_shared_app):
    return prepared(open_shared_app(echo=True), "native")


@pytest.fixture(scope="module")
def starter(open_shared_app):
    return prepared(open_shared_app(real=True), "starter")


@pytest.mark.parametrize("check", BOTH)
def test_native(native, check):
    native.py(f"await asyncio.wait_for({check}(), 30)")


def test_the_library_passes_over_an_echo(native):
    assert native.py("await provider().best(SessionOptions(), probe=True)") == "starter"


@pytest.mark.parametrize("check", BOTH + LOCAL)
def test_starter(starter, check):
    starter.py(f"await asyncio.wait_for({check}(), 120)")
