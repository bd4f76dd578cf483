"""Pages of other people, which use the site's library and drop-in."""

import json
import textwrap
from pathlib import Path

HERE = Path(__file__).parent

# The drop-in's interpreter is one for the page, so a test can reach it as the drop-in does.
RUN_PYTHON = """async ([site, code, values]) => {
    const { assets } = await (await fetch(`${site}site.json`)).json();
    const pyodide = await (await import(`${site}${assets}js/python.js`)).loadPyodide();
    const globals = (window.testGlobals ??= pyodide.toPy({ __name__: "__main__" }));
    globals.set("_source", code);
    globals.set("_values", values);
    return await pyodide.runPythonAsync(`
        import json as _json, pyodide.code as _code
        globals().update(_json.loads(_values))
        _json.dumps(await _code.eval_code_async(_source, globals()), default=repr)
    `, { globals });
}"""


class Guest:
    """A plain page: no headers, no service worker and nothing of Tertulia's in it."""

    def __init__(self, opener, server, folder, html="", *, host=None, **options):
        name = f"/{folder.name}/"
        page = f'<!doctype html><meta charset="utf-8"><title>Guest</title><body>{html}'
        (folder / "index.html").write_text(page, "utf-8")
        server.sites[name] = folder
        self.site = f"{server.origin}/tertulia/"
        origin = server.origin.replace("127.0.0.1", host) if host else server.origin
        self.app = opener(origin + name, wait=False, **options)
        self.page = self.app.page
        self.page.wait_for_load_state()

    def install(self, **options):
        script = "async ([url, options]) => void await (await import(url)).install(options)"
        self.page.evaluate(script, [f"{self.site}language-model.js", options])
        return self

    def js(self, body):
        return self.page.evaluate(f"async () => {{ {body} }}")

    def py(self, code, **values):
        arguments = [self.site, textwrap.dedent(code), json.dumps(values)]
        return json.loads(self.page.evaluate(RUN_PYTHON, arguments))


def source(name):
    return (HERE / name).read_text("utf-8")
