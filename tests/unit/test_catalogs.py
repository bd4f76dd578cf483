"""Every text exists in every language, and no view holds a text of its own."""

import ast
import re
import tomllib
from pathlib import Path
from string import Formatter

import pytest

from tertulia import i18n

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "app/tertulia"
KEY = re.compile(r"([a-z]+)\.[a-z][\w-]*")
SHARED_WORDS = {"Top-k", "GPU (WebGPU)", "WebGPU", "GPU", "CPU", "CSV", "JSON", "Markdown"}


def catalog(language):
    texts = {}
    for path in (i18n.CATALOGS / language).glob("*.toml"):
        for name, text in tomllib.loads(path.read_text("utf-8")).items():
            texts[f"{path.stem}.{name}"] = text["other"] if isinstance(text, dict) else text
    return texts


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def trees(folder=PACKAGE):
    return {path: ast.parse(path.read_text("utf-8")) for path in folder.rglob("*.py")}


def strings(node):
    return [n.value for n in ast.walk(node) if isinstance(n, ast.Constant) and type(n.value) is str]


def name_of(call):
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")


ENGLISH = catalog("en")
AREAS = {key.partition(".")[0] for key in ENGLISH}
MARKUP = (ROOT / "index.html").read_text("utf-8")


@pytest.mark.parametrize("language", ["de", "ja"])
def test_every_text_is_translated_with_the_same_fields(language):
    texts = catalog(language)
    assert texts.keys() == ENGLISH.keys()
    assert {key for key in texts if fields(texts[key]) != fields(ENGLISH[key])} == set()
    sentences = {k for k, text in ENGLISH.items() if len(re.findall(r" [a-z]{3,}", text)) > 1}
    assert {key for key in sentences if texts[key] == ENGLISH[key]} == set()


def test_every_key_in_the_code_exists_and_gets_its_fields():
    for path, tree in trees().items():
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args):
            if not (name_of(call) == "t" or name_of(call).endswith(("Problem", "Error"))):
                continue
            key = getattr(call.args[0], "value", None)
            if isinstance(key, str) and (match := KEY.fullmatch(key)) and match[1] in AREAS:
                assert key in ENGLISH, path
                given = {keyword.arg for keyword in call.keywords}
                supplied_later = None in given or len(call.args) > 1
                assert supplied_later or fields(ENGLISH[key]) <= given, (path, key)
    assert set(re.findall(r'data-t[\w-]*="([^"]+)"', MARKUP)) <= ENGLISH.keys()


def test_every_key_is_used():
    scripts = "".join(path.read_text("utf-8") for path in (ROOT / "app/web").rglob("*.js"))
    used, starts = set(re.findall(r'"([\w.-]+)"', MARKUP + scripts)), []
    for tree in trees().values():
        used.update(strings(tree))
        built = (node.values[0] for node in ast.walk(tree) if isinstance(node, ast.JoinedStr))
        starts += [part.value for part in built if isinstance(part, ast.Constant)]
    prefixes = tuple(start for start in starts if start.partition(".")[0] in AREAS)
    assert {key for key in ENGLISH if key not in used and not key.startswith(prefixes)} == set()


def test_no_view_holds_words_of_its_own():
    drawing = {
        "el": 1,
        "fill": 1,
        "button": 0,
        "icon_button": 0,
        "field": 0,
        "toast": 0,
        "alert": 0,
    }
    for path, tree in trees(PACKAGE / "ui").items():
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
            if (first := drawing.get(name_of(call))) is None:
                continue
            shown = call.args[first:] if first else call.args[:1]
            shown += [k.value for k in call.keywords if k.arg in ("aria_label", "title", "alt")]
            for text in (node.value for node in shown if isinstance(node, ast.Constant)):
                assert text in SHARED_WORDS or not re.search(r"[A-Za-z]{3}", str(text)), path


def test_every_icon_in_the_code_is_in_the_sprite():
    listed = set((ROOT / "app/web/icons.txt").read_text("utf-8").split())
    used, mentioned = set(re.findall(r"#icon-([\w-]+)", MARKUP)), set()
    for tree in trees(PACKAGE / "ui").values():
        mentioned.update(strings(tree))
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
            at = {"icon": 0, "button": 2, "icon_button": 2}.get(name_of(call), len(call.args))
            used.update(n.value for n in call.args[at : at + 1] if isinstance(n, ast.Constant))
    assert used - {""} <= listed <= used | mentioned


def test_numbers_and_plurals_follow_the_language(monkeypatch):
    assert i18n.t("engine.on_cpu", count=1) == "CPU, 1 thread"
    monkeypatch.setattr(i18n, "_language", i18n.best_language(["fr", "de-AT", "en"]))
    assert i18n.t("playground.usage", used=12, size=4096) == "12 / 4.096 Tokens"
    assert i18n.size(1_107_409_472) == "1,1 GB"
