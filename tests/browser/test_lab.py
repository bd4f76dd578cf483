"""The lab, on the scripted native model and on the starter."""

import csv
import io
import json
import re
from pathlib import Path

from playwright.sync_api import expect

FILE = "Nr;Prompt;Expected\r\n1;Capital of France?;Paris\r\n2;=1+1;2\r\n3;Capital of Peru?;Lima\r\n"


def click(app, name, role="button"):
    app.page.get_by_role(role, name=name, exact=True).click()


def export(app, name):
    with app.page.expect_download() as coming:
        click(app, name)
    return Path(coming.value.path()).read_text("utf-8-sig")


def line(app, name):
    return app.page.locator(".report > div", has_text=name)


def test_the_report_says_how_to_fix_what_fails_and_copies_as_markdown(open_app):
    app = open_app("#lab", permissions=["clipboard-read", "clipboard-write"])
    expect(line(app, "Input type: text").last).to_contain_text("unavailable")
    expect(line(app, "Threads")).to_contain_text("allow service workers")
    expect(line(app, "Members of the API")).to_contain_text("measureContextUsage")
    expect(app.page.locator("[data-failing]:not(:has(.hint))")).to_have_count(0)
    click(app, "Copy as Markdown")
    expect(app.page.locator(".toast")).to_be_visible()
    copied = app.page.evaluate("() => navigator.clipboard.readText()")
    assert "- ❌ Language: ja: `unavailable`" in copied
    assert app.violations() == []


def test_a_comparison_runs_a_file_stops_goes_on_and_exports(open_app):
    app = open_app("?model=native", scripted={"replies": ["It is <b>Paris</b>", "No idea", "Lima"]})
    app.page.get_by_label("System prompt").fill("Be brief.")
    click(app, "Lab", "link")
    expect(line(app, "Context window")).to_contain_text("4,096")
    click(app, "Compare", "tab")
    expect(app.page.get_by_label("System prompt")).to_have_value("Be brief.")
    picker = app.page.locator(".lab input[type=file]")
    picker.set_input_files({"name": "a.csv", "mimeType": "", "buffer": b'input\n"open'})
    expect(app.page.get_by_role("alert")).to_contain_text("line 2")
    picker.set_input_files({"name": "a.csv", "mimeType": "", "buffer": FILE.encode("utf-8-sig")})
    app.page.get_by_label("Matches").fill("(")
    click(app, "Run comparison")
    expect(app.page.get_by_role("alert")).to_contain_text("not a regular expression")
    app.page.get_by_label("Matches").fill(r"/\b(?=\p{Lu})/gu")

    starter = app.page.locator(".choices input[value=starter]")
    starter.check()
    requests = []
    app.page.on("request", lambda request: requests.append(request.url))
    click(app, "Run comparison")
    click(app, "Cancel")
    starter.uncheck()
    assert not [url for url in requests if url.endswith(".gguf")]

    app.script(holdAfter=1)
    click(app, "Run comparison")
    app.page.wait_for_function("() => scripted.prompts.length === 1")
    click(app, "Stop")
    app.script(holdAfter=None, replies=["It is <b>Paris</b>", "No idea", "Lima"])
    click(app, "Continue")
    expect(app.page.locator(".results td .said")).to_have_text(
        ["It is <b>Paris</b>", "No idea", "Lima"]
    )
    expect(app.page.locator(".results thead")).to_contain_text("2 of 3 pass (66%)")
    assert all(len(prompt["history"]) == 1 for prompt in app.script()["prompts"])
    rows = list(csv.DictReader(io.StringIO(export(app, "Export CSV"))))
    assert [(row["input"], row["passed"]) for row in rows][1] == ("'=1+1", "False")
    assert json.loads(export(app, "Export JSON"))["setup"] == {"system": "Be brief."}
    assert app.violations() == []


def test_the_starter_and_the_native_model_are_timed_and_compared(open_app):
    app = open_app("#lab", real=True, scripted={"fallback": "One two three four", "delay": 5})
    app.py("import tertulia.main as m; await m.app.shelf.fetch('starter')")
    click(app, "Speed test", "tab")
    expect(app.page.locator(".choices input:checked")).to_have_count(2)
    click(app, "Run speed test")
    expect(app.page.locator(".run")).to_contain_text("8 of 8 done", timeout=120_000)
    expect(app.page.locator(".chart dd")).to_have_text([re.compile(r"[1-9].* (tokens/)?s$")] * 8)
    assert app.violations() == []

    click(app, "Compare", "tab")
    app.page.locator(".lab summary").click()
    schema = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
    app.page.locator(".setup textarea.mono").fill(json.dumps(schema))
    app.page.get_by_label("Inputs").fill("Is water wet?\nIs fire cold?")
    click(app, "Run comparison")
    expect(app.page.locator(".run")).to_contain_text("4 of 4 done", timeout=120_000)
    expect(app.page.locator(".results thead .badge")).to_contain_text(["0 of 2", "2 of 2"])
