"""The service worker: no network, new deployments, and neighbours on the same origin."""

from playwright.sync_api import expect

ASSETS = "from tertulia.browser import site; site.current().assets"
CAN_FETCH = "urls => Promise.all(urls.map(url => fetch(url).then(r => r.ok, () => false)))"


def visit(open_app, url, **options):
    return open_app(url, **(options or {"service_workers": "allow"})).saved()


def cut_off(app, host):
    host.faults[""] = "cut"
    app.forget_http_cache()


def cache_names(app):
    return [name for name in app.page.evaluate("caches.keys()") if ":files:" in name]


def test_after_one_visit_every_file_is_there_without_the_network(open_app, host, dist):
    app = visit(open_app, host.url)
    cut_off(app, host)
    app.page.goto(f"{host.url}?model=starter#room")
    assert app.ready().page.evaluate("crossOriginIsolated")
    files = [path.relative_to(dist).as_posix() for path in dist.glob("static/**/*.*")]
    files += ["notices.html", "manifest.webmanifest"]
    found = dict(zip(files, app.page.evaluate(CAN_FETCH, files), strict=True))
    assert found == {name: "/compat/" not in name for name in files}


def test_a_network_that_hangs_gives_the_saved_page(open_app, host):
    app = visit(open_app, host.url)
    host.faults[""] = "stall"
    assert app.reload().py("6 * 7") == 42


def test_a_deployment_is_taken_whole_by_the_next_load_and_leaves_open_tabs_be(
    open_app, host, tmp_path
):
    old = visit(open_app, host.url)
    before = old.py(ASSETS)
    old.py("mark = 'never reloaded'")
    after = host.url + host.deploy(tmp_path / "next")
    old.forget_http_cache()

    host.requests.clear()
    new = visit(open_app, host.url, context=old.page.context)
    assert new.py(ASSETS) == after
    assert not any(before.removeprefix(host.origin) in request for request in host.requests)
    assert old.py("mark") == "never reloaded"
    assert old.page.evaluate(CAN_FETCH, [f"{before}wllama/wllama.wasm"]) == [True]

    old.page.close()
    new.reload()
    while len(cache_names(new)) > 1:  # the old files go once no tab uses them
        assert new.page.evaluate("performance.now()") < 30_000
    cut_off(new, host)
    assert new.reload().py(ASSETS) == after


def test_half_a_deployment_gives_the_last_whole_version(open_app, host, tmp_path):
    app = visit(open_app, host.url)
    before = app.py(ASSETS)
    after = host.deploy(tmp_path / "next")
    host.faults[f"{after}python/app.pack"] = 404
    assert app.reload().py(ASSETS) == before
    app.errors.clear()
    host.mend()
    assert app.reload().py(ASSETS) == host.url + after


def test_two_copies_on_one_origin_leave_each_other_alone(open_app, host, dist, tmp_path):
    (tmp_path / "index.html").write_text("<title>Someone else's page</title>")
    host.sites |= {"/app/fork/": dist, "/app/blog/": tmp_path}
    outer = visit(open_app, host.url)
    context = outer.page.context
    inner = visit(open_app, f"{host.url}fork/", context=context)
    scopes = [app.py(f"{ASSETS}; site.current().scope") for app in (outer, inner)]
    assert not scopes[1].startswith(scopes[0])

    assert not inner.page.goto(f"{host.url}blog/").from_service_worker
    outer.reload().saved()
    cut_off(outer, host)
    inner.page.goto(f"{host.url}fork/")
    assert inner.ready().page.evaluate("crossOriginIsolated")
    assert len(cache_names(inner)) == 2


def test_the_page_is_installable_and_weights_bypass_the_worker(open_app):
    app = open_app(real=True)
    verdict = app.page.context.new_cdp_session(app.page).send("Page.getInstallabilityErrors")
    assert verdict["installabilityErrors"] == []

    weights = app.py(f"{ASSETS}; site.current().starter['file']")
    with app.page.expect_response(f"**/{weights}") as answer:
        app.page.evaluate("url => fetch(url, {headers: {Range: 'bytes=0-3'}})", weights)
    assert (answer.value.status, answer.value.from_service_worker) == (206, False)

    app.page.goto(app.page.url + "notices.html")
    expect(app.page.get_by_text("@wllama/wllama 3")).to_be_visible()
