"""The command, from a wheel and outside the checkout."""

import json
import os
import re
import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect

from tertulia.site.sources import ROOT

FORK = """
title = "Night <b>train</b> & {{assets}}"

[room]
[[room.personas]]
name = "The Conductor"
personality = "Dry and exact. Once wrote </script> on a ticket."

[[room.personas]]
name = "The Stowaway"
personality = "Cheerful."
"""


@pytest.fixture(scope="module")
def tertulia(tmp_path_factory, dist):
    """Starts the installed command. `dist` has filled the cache, so npm and pip are not needed."""
    home = tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(home.glob("*.whl"))) as wheel:
        wheel.extractall(home / "lib")

    def start(*arguments, cwd):
        return subprocess.Popen(
            [sys.executable, "-m", "tertulia.site", *arguments],
            cwd=cwd,
            env=os.environ | {"PYTHONPATH": str(home / "lib")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return start


def test_serve_gives_a_working_chat_and_fetches_nothing_the_second_time(
    tertulia, open_app, tmp_path
):
    with tertulia("serve", "--port", "0", "--no-open", cwd=tmp_path) as command:
        try:
            url = re.match(r"Tertulia is at (\S+)", command.stdout.readline())[1]
            page = open_app(f"{url}?model=native", scripted={"replies": ["It works."]}).page
            page.get_by_role("textbox", name="Message", exact=True).fill("Hello")
            page.get_by_role("button", name="Send", exact=True).click()
            expect(page.locator("[data-role=assistant] [data-text]")).to_have_text("It works.")
        finally:
            command.terminate()
    assert command.returncode == 0


def test_build_makes_a_forks_site_from_one_file(tertulia, open_app, server, dist, tmp_path):
    (tmp_path / "tertulia.toml").write_text(FORK)
    out = tmp_path / "out"
    (out / "static/0123456789ab").mkdir(parents=True)  # an earlier build, and the owner's own file
    (out / "site.json").write_bytes((dist / "site.json").read_bytes())
    (out / "CNAME").write_text("example.org")

    command = tertulia("build", "--out", "out", "--no-starter", cwd=tmp_path)
    assert "The site is in" in command.communicate()[0]
    site = json.loads((out / "site.json").read_bytes())
    assert site["starter"] is None and not list(out.rglob("*.gguf"))
    assert list(out.glob("static/*")) == [out / site["assets"]]
    assert site["assets"] == json.loads((dist / "site.json").read_bytes())["assets"]
    assert (out / "CNAME").exists()

    server.sites["/a fork/"] = out
    page = open_app(f"{server.origin}/a fork/#room").page
    assert "Night <b>train</b> & {{assets}}" in page.title()
    expect(page.get_by_text("The Stowaway").first).to_be_visible()
