"""The page's composition root."""

from tertulia import i18n, tasks
from tertulia.browser import dom, ffi, site
from tertulia.browser.ffi import js
from tertulia.browser.storage import LocalPreferences
from tertulia.browser.weights import create_shelf
from tertulia.engines.host import Host
from tertulia.errors import Problem
from tertulia.ui.app import App, Declined
from tertulia.ui.saving import Saving
from tertulia.ui.shell import Shell
from tertulia.ui.status import StatusBar

app: App
shell: Shell
saving: Saving


async def main() -> None:
    global app, shell, saving
    html = dom.document.documentElement
    i18n.set_language(i18n.best_language([html.lang]))  # the boot script has chosen it
    preferences = LocalPreferences(site.current().scope)
    shelf = create_shelf(preferences)
    selected = ffi.present(js.URLSearchParams.new(js.location.search).get("model"))
    host = Host(shelf, preferences, selected or "")
    app = App(host, shelf, preferences)
    tasks.failed.connect(_report)
    dom.listen(js.window, "pagehide", lambda _: host.leave())
    StatusBar(app)
    shell = Shell(app)
    saving = Saving(app, shell)
    shell.view("playground")  # it takes over the first paint, and what was typed there
    app.playground_setup = lambda: saving.desk("chat").stage.current.setup
    shell.route()
    await saving.reopened()
    html.setAttribute("data-ready", "")
    tasks.spawn(host.check_native())
    tasks.spawn(_add_sidebar())


async def _add_sidebar() -> None:
    from tertulia.ui.sidebar.view import Sidebar

    Sidebar(app, shell, saving)


def _report(error: BaseException) -> None:
    if isinstance(error, Declined):
        return
    app.alert(error)
    if not isinstance(error, Problem):
        import traceback

        js.console.error("".join(traceback.format_exception(error)))
