"""A fork's config file: every mistake is named at build time."""

import re

import pytest

from tertulia.site import SiteError, config

EXAMPLE = '''
title = "Night <train>"
default_model = "mine"

[room]
topic = "Journeys"

[[room.personas]]
name = "Conductor"
personality = """Dry.
Exact."""

[[room.personas]]
name = "旅人"
personality = "Cheerful."

[[model]]
id = "mine"
name = "Mine"
repo = "owner/repository"
revision = "main"
file = "mine.gguf"
bytes = 400
sha256 = "{}"
licence = "MIT"
sampling = {{ temperature = 1 }}
'''.format("a" * 64)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", with_starter=True):
        (tmp_path / "fork.toml").write_bytes(text.encode(encoding))
        return config.read(tmp_path / "fork.toml", with_starter)

    return read


def test_an_empty_file_gives_the_defaults(read):
    assert read("") == {"title": "Tertulia"}


def test_the_examples_in_the_projects_own_file_are_valid(read):
    text = (config.ROOT / config.NAME).read_text("utf-8")
    assert "title" in read(re.sub("(?m)^## ?", "", text))


def test_a_file_saved_on_windows_reads_the_same(read):
    assert read(EXAMPLE.replace("\n", "\r\n"), "utf-8-sig") == read(EXAMPLE)
    with pytest.raises(SiteError, match="not UTF-8"):
        read(EXAMPLE, "utf-16")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("title =", "Titel =", "Titel is not one of the settings: title"),
        ('"Night <train>"', "Night", "line 2"),
        ('"Night <train>"', "2027-01-01", "title must be some text"),
        ('"Night <train>"', '" "', "title must be some text"),
        ('default_model = "mine"', 'default_model = "Mine"', "one of starter, native, mine"),
        ('topic = "Journeys"', 'default_model = "mine"', "room.default_model"),
        ('name = "旅人"', 'name = "旅人"\ncolour = "plaid"', "room.personas.colour"),
        ("[[model]]", "[model]", "[[model]] table"),
        ("a" * 64, "abc", "model 1: sha256"),
        ("temperature = 1", "temperature = nan", "not JSON compliant"),
    ],
)
def test_a_mistake_is_named(read, right, wrong, message):
    with pytest.raises(SiteError, match=re.escape(message)):
        read(EXAMPLE.replace(right, wrong))


def test_the_default_model_must_be_in_the_site(read):
    with pytest.raises(SiteError, match="--no-starter"):
        read('default_model = "starter"', with_starter=False)
