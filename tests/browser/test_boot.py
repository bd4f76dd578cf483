"""Start-up."""


def test_python_knows_where_the_site_is(open_app, site_url):
    found = open_app().py("from tertulia.browser import site; vars(site.current())")
    assert (found["root"], found["scope"]) == (site_url, "tertulia[%2Ftertulia%2F]")
