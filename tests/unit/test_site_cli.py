"""What stands in the command's way gets a sentence, and nobody's files are lost."""

import socket

import pytest

from tertulia.site import cache, cli, packages


def refusal(*arguments):
    with pytest.raises(SystemExit) as stop:
        cli.main([str(argument) for argument in arguments])
    return str(stop.value)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TERTULIA_CACHE", str(tmp_path / "cache"))
    packages._node_tool.cache_clear()
    yield
    packages._node_tool.cache_clear()


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Leaves only the given shell scripts on PATH."""

    def install(**scripts):
        for name, script in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))

    return install


def test_a_busy_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in refusal("serve", "--port", port)


@pytest.mark.parametrize(
    ("scripts", "advice"),
    [
        ({}, "needs Node.js 20"),
        ({"node": "echo v18.19.0", "npm": ""}, "Node.js is at v18.19.0"),
        ({"node": "echo v22.1.0", "npm": "echo ENOTFOUND >&2; exit 1"}, "needs the network"),
    ],
    ids=["no Node", "old Node", "no network"],
)
def test_what_the_first_build_needs(programs, tmp_path, scripts, advice):
    programs(**scripts)
    assert advice in refusal("build", "--out", tmp_path / "site")
    assert not list(tmp_path.glob("cache/npm/*"))


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "index.html").write_text("my homepage")
    (tmp_path / "site.json").write_text('{"name": "mine"}')
    assert "holds other files" in refusal("build", "--out", tmp_path)
    assert (tmp_path / "index.html").read_text() == "my homepage"


def test_a_missing_config_file(tmp_path):
    assert "fork.toml cannot be read" in refusal("build", "--config", tmp_path / "fork.toml")


def test_of_two_builds_that_make_one_entry_the_first_to_finish_wins():
    def entry(make):
        return cache.cached("thing", ["input"], "Making it", make)

    def slow(folder):
        (folder / "made").write_text("slow")
        entry(lambda other: (other / "made").write_text("quick"))

    assert (entry(slow) / "made").read_text() == "quick"
    assert (entry(pytest.fail) / "made").read_text() == "quick"
