"""The examples, "Get code" and the manual's code, each run in a page that is not ours."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from guest import Guest
from tertulia.chats import snippets
from tertulia.chats.setup import Setup
from tertulia.release import WHEEL
from tertulia.session.options import Sampling

MANUAL = (Path(__file__).parents[2] / "docs/library.md").read_text("utf-8")
MANUAL_SITE = "https://example.github.io/tertulia/"
AWKWARD = 'Say "</script><!--" \\ ${no} `x`\u2028\n日本語'
SETUP = Setup(
    system=AWKWARD,
    examples=(("Hi", "Hello"),),
    sampling=Sampling("predictable", seed=1),
    constraint='{"properties": {"ok": {"enum": [true, null]}}, "required": ["ok"]}',
    prefix='{"ok":',
)


def python_page(site, code):
    config = {"packages": [site + WHEEL], "interpreter": f"{site}pyodide/pyodide.mjs"}
    return f"""<script type="module" src="{site}pyscript/core.js"></script>
        <script type="py" config='{json.dumps(config)}'>\n{code}\n</script>"""


def blocks(language, site):
    found = re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)
    assert found
    return [block.replace(MANUAL_SITE, site) for block in found]


def test_the_python_example_and_its_second_visit(open_app):
    page = open_app("examples/python.html", real=True, wait=False).page
    page.get_by_role("button", name="Stream a reply").click()
    expect(page.locator("#reply")).to_contain_text("Paris", timeout=90_000)
    page.reload()
    page.get_by_role("button", name="Reply as a dataclass").click()
    expect(page.locator("#reply")).to_contain_text("Answer(answer=", timeout=90_000)


def test_the_javascript_example_keeps_a_working_model(open_app):
    app = open_app("examples/javascript.html", scripted={"replies": ["Paris."]}, wait=False)
    app.page.get_by_role("button", name="Stream a reply").click()
    expect(app.page.locator("#reply")).to_have_text("Paris.")
    assert app.violations() == []


def test_javascript_code_runs_on_the_starter_from_another_origin(
    open_app, server, site_url, tmp_path
):
    code = snippets.javascript(SETUP, "Is it ok?", "starter", site_url)
    html = f'<script type="module">{code}</script>'
    page = Guest(open_app, server, tmp_path, html, host="localhost").page
    page.mouse.click(9, 9)
    expect(page.locator("body")).to_have_text(
        re.compile(r"(true|null)\}$"), timeout=90_000, use_inner_text=True
    )
    assert not page.evaluate("crossOriginIsolated")


@pytest.mark.parametrize("language", ["javascript", "python"])
def test_code_sends_the_set_up_as_it_was_typed(open_app, server, site_url, tmp_path, language):
    code = getattr(snippets, language)(SETUP, AWKWARD, "native", site_url)
    html = (
        python_page(site_url, code)
        if language == "python"
        else f'<script type="module">{code}</script>'
    )
    guest = Guest(open_app, server, tmp_path, html, scripted={"fallback": "true}"})
    expect(guest.page.locator("body")).to_have_text("true}", use_inner_text=True)
    sent = guest.app.script()["prompts"][-1]
    assert [message["content"] for message in sent["history"]] == [AWKWARD, "Hi", "Hello"]
    assert sent["input"] == [
        {"role": "user", "content": AWKWARD},
        {"role": "assistant", "content": '{"ok":', "prefix": True},
    ]
    assert sent["options"]["responseConstraint"] == json.loads(SETUP.constraint)


def test_the_manuals_code(open_app, server, site_url, tmp_path):
    """The first reply goes to the check for an echo."""
    replies = ["Hi", "A haiku.", '{"name": "Ana", "age": 34}', "yes"]
    replies += ['{"tool": "stock", "arguments": {"item": "tea"}}', '{"tool": "none"}', "12 packs."]
    (first,) = blocks("html", site_url)
    before, _, after = first.rpartition("</script>")
    html = "\n".join([before, *blocks("python", site_url), "</script>", after])
    guest = Guest(open_app, server, tmp_path, html, scripted={"replies": replies})
    guest.page.wait_for_function("() => scripted.destroyed === 5")
    assert {"Person(name='Ana', age=34)", "12 packs."} <= set(guest.app.console)
    for block in blocks("js", site_url):
        guest.page.add_script_tag(type="module", content=block)
    expect(guest.page.locator("body")).to_contain_text("Scripted reply", use_inner_text=True)
