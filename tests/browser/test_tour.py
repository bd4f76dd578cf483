"""Whole visits with the real starter: what they send, and what they still need the network for."""

from urllib.parse import unquote_plus

import pytest
from playwright.sync_api import expect

from faulty_host import Host

SECRET = "quokka"
WHOLE = "article:not([aria-busy=true])"
AS_SAFARI = "delete WebAssembly.Suspending;"  # wllama picks its Safari build by this
HOSTILE = """![a]({0}image) <img src="{0}tag"> <link rel="prefetch" href="{0}link">

```python
import this
```

$$x^2$$"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def ask(page, text, consent=False):
    """The reply to `text`."""
    replies = page.locator(f"{WHOLE}[data-role=assistant] [data-text]")
    before = replies.count()
    page.get_by_role("textbox", name="Message", exact=True).fill(text)
    button(page, "Send").click()
    if consent:
        button(page, "Download and start").click()
    replies.nth(before).wait_for()
    return replies.nth(before)


def hear_the_room(page):
    page.get_by_role("link", name="Room", exact=True).click()
    button(page, "Start").click()
    expect(page.locator(f"{WHOLE}[data-speaker] [data-text]").first).not_to_be_empty(timeout=90_000)
    button(page, "Pause").click()


def go_offline(app, host):
    app.saved().forget_http_cache()
    host.faults[""] = "cut"


@pytest.fixture
def elsewhere(dist):
    """Another origin, which nothing may contact."""
    with Host(dist).running() as other:
        yield other
    assert other.requests == []


def test_a_full_tour_sends_nothing_typed_and_then_works_offline(open_app, browser, host):
    sent = []
    with browser.new_context() as context:
        context.on("request", lambda request: sent.append(request))
        app = open_app(f"{host.url}?model=starter", context=context)
        page = app.page
        assert not any(".gguf" in request for request in host.requests)

        page.get_by_role("textbox", name="System prompt").fill(f"Be brief. My pet is a {SECRET}.")
        expect(ask(page, "What is the capital of France?", consent=True)).to_contain_text("Paris")
        hear_the_room(page)
        page.get_by_role("textbox", name="Message", exact=True).fill(f"I saw a {SECRET}.")
        button(page, "Send").click()
        for view in ("Lab", "Models", "Playground"):
            page.get_by_role("link", name=view, exact=True).click()
            expect(page.locator("#navigation [aria-current=page]")).to_have_text(view)

        go_offline(app, host)
        app.reload()
        expect(ask(page, f"What is the capital of Italy, {SECRET}?")).to_contain_text("Rome")
        assert app.py("import tertulia.main as m; m.app.host.engine.info.id") == "starter"

        assert {request.method for request in sent} <= {"GET", "HEAD"}
        assert [
            r.url for r in sent if not r.url.removeprefix("blob:").startswith(host.origin)
        ] == []
        assert any(".gguf" in request for request in host.requests)
        assert [request for request in host.requests if SECRET in unquote_plus(request)] == []


def test_wllamas_safari_build_runs_the_chat_and_the_room_offline(open_app, host):
    app = open_app(f"{host.url}?model=starter", service_workers="allow", init=AS_SAFARI)
    app.py("import tertulia.main as m; await m.app.shelf.fetch('starter')")
    go_offline(app, host)
    app.page.evaluate(  # with the usual build gone, an answer can come only from the other
        """async () => {
            const cache = await caches.open((await caches.keys())[0]);
            const usual = (await cache.keys()).find(({url}) => url.endsWith("wllama/wllama.wasm"));
            await cache.delete(usual);
        }"""
    )
    expect(ask(app.page, "What is the capital of France?")).to_contain_text("Paris")
    hear_the_room(app.page)


def test_a_reply_is_drawn_whole_offline_and_loads_nothing(open_app, host, elsewhere):
    scripted = {"replies": [HOSTILE.format(elsewhere.url)]}
    app = open_app(f"{host.url}?model=native", service_workers="allow", scripted=scripted)
    go_offline(app, host)
    reply = ask(app.reload().page, "Show me.")
    expect(reply.locator(".hljs-keyword")).to_have_text("import")
    expect(reply.locator("math")).to_be_attached()


def test_the_policy_stops_what_slips_past_the_page(open_app, elsewhere):
    app = open_app()
    app.page.evaluate(
        """url => {
            window.stopped = new Set();
            addEventListener("securitypolicyviolation", (e) => stopped.add(e.effectiveDirective));
            document.body.append(document.createRange().createContextualFragment(`
                <img src="${url}image"> <iframe src="${url}frame"></iframe>
                <link rel="stylesheet" href="${url}style"> <script src="${url}script"></script>
                <b onclick="window.ran = true"></b> <script>window.ran = true</script>`));
            document.querySelector("b[onclick]").click();
        }""",
        elsewhere.url,
    )
    app.page.wait_for_function("() => stopped.size >= 5")
    assert app.page.evaluate("window.ran") is None
    with pytest.raises(Exception, match="EvalError"):
        app.py("import asyncio, js; await asyncio.sleep(0.01); js.eval('1')")
    app.page.close()
    app.errors.clear()
