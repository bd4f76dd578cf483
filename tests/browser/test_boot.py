"""Start-up: what a visitor gets before Python runs, and when it cannot."""

import ast
import gzip
import sys

import pytest
from playwright.sync_api import expect

from tertulia import i18n
from tertulia.site.sources import page_package

COUNT_LOADS = "sessionStorage.loads = Number(sessionStorage.loads ?? 0) + 1;"
TYPE_ON_FIRST_LOAD = """if (sessionStorage.loads === "1") addEventListener("DOMContentLoaded", () =>
    document.getElementById("message").value = "typed at once, 日本語");"""
BLOCK_STORAGE = """
const refuse = () => { throw new DOMException("The operation is insecure.", "SecurityError"); };
for (const name of ["localStorage", "sessionStorage", "indexedDB", "caches"]) {
    Object.defineProperty(window, name, { get: refuse });
}
Object.defineProperty(navigator, "serviceWorker", { get: refuse });
"""


def loads_and_isolation(app):
    return app.page.evaluate("[Number(sessionStorage.loads), crossOriginIsolated]")


def test_a_person_can_type_while_python_starts(open_app, host):
    host.faults["pyodide.asm.wasm"] = "stall"
    app = open_app(host.url, wait=False)
    box = app.page.get_by_role("textbox", name="Message", exact=True)
    box.fill("before Python")
    assert not app.page.locator("html[data-ready]").count()
    host.mend()
    app.ready()
    expect(box).to_have_value("before Python")


def test_the_first_visit_reloads_once_for_threads_and_keeps_the_draft(open_app):
    app = open_app("#playground", service_workers="allow", init=COUNT_LOADS + TYPE_ON_FIRST_LOAD)
    assert loads_and_isolation(app) == [2, True]
    expect(app.page.locator("#message")).to_have_value("typed at once, 日本語")
    assert app.page.url.endswith("#playground")
    assert loads_and_isolation(app.reload()) == [3, True]


@pytest.mark.parametrize(
    ("worker", "loads"),
    [(404, 1), ("stall", 1), (b"// isolates nothing", 2)],
    ids=["refused", "never arrives", "has no effect"],
)
def test_without_a_working_service_worker_there_is_one_thread(open_app, host, worker, loads):
    host.faults["sw.js"] = worker
    app = open_app(host.url, service_workers="allow", init=COUNT_LOADS)
    assert loads_and_isolation(app) == [loads, False]


def test_the_page_starts_where_all_storage_is_blocked(open_app):
    assert open_app(service_workers="allow", init=BLOCK_STORAGE).py("6 * 7") == 42


@pytest.mark.parametrize(
    ("file", "fault"),
    [
        ("pyodide.asm.wasm", b"\0asm\1\0\0\0\1\xff"),
        ("stdlib.zip", 503),
        ("app.pack", "cut"),
        ("pyscript.js", 404),
    ],
)
def test_a_runtime_that_does_not_arrive_is_explained(open_app, host, file, fault):
    host.faults[file] = fault
    app = open_app(host.url, wait=False)
    expect(app.page.locator("#boot-alert[role=alert]")).to_contain_text("could not start")
    app.page.close()
    app.errors.clear()


def test_an_error_in_python_is_explained_and_retry_recovers(open_app, host):
    host.faults["app.pack"] = gzip.compress(b"")
    app = open_app(host.url, wait=False)
    expect(app.page.locator("#boot-alert")).to_contain_text("No module named 'tertulia'")
    assert app.violations() == []
    app.page.locator("#message").fill("not lost")
    host.mend()
    with app.page.expect_navigation():
        app.page.get_by_role("button", name="Retry").click()
    app.ready().errors.clear()
    expect(app.page.locator("#message")).to_have_value("not lost")


@pytest.mark.parametrize(
    ("locale", "chosen", "expected"),
    [("de-AT", None, "de"), ("fr", None, "en"), ("de", "ja", "ja")],
)
def test_a_failure_is_in_the_visitors_language(open_app, monkeypatch, locale, chosen, expected):
    choice = f"""localStorage["tertulia[%2Ftertulia%2F]:language"] = '"{chosen}"';"""
    init = f"delete window.WebAssembly; {choice if chosen else ''}"
    page = open_app(wait=False, locale=locale, init=init).page
    monkeypatch.setattr(i18n, "_language", expected)
    expect(page.locator("#boot-alert")).to_contain_text(i18n.t("boot.old_browser"))
    expect(page.locator("html")).to_have_attribute("lang", expected)


def test_a_page_opened_from_disk_says_that_it_needs_a_server(open_app, dist):
    app = open_app((dist / "index.html").as_uri(), wait=False)
    expect(app.page.locator("#boot-alert")).to_contain_text("web server")
    app.page.close()
    app.errors.clear()


def test_the_trimmed_standard_library_has_all_that_the_package_imports(open_app):
    sources = {name: data for name, data in page_package().items() if name.endswith(".py")}
    imports = {
        ast.unparse(node)
        for source in sources.values()
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Import | ast.ImportFrom)
        and (getattr(node, "module", None) or node.names[0].name).partition(".")[0]
        in sys.stdlib_module_names
    }
    modules = [name[:-3].removesuffix("/__init__").replace("/", ".") for name in sources]
    statements = [*sorted(imports), *(f"import {name}" for name in modules)]
    assert "import asyncio" in statements
    open_app().py("for statement in statements: exec(statement, {})", statements=statements)
