"""The static server behaves as GitHub Pages does, and serves nothing outside its folder."""

import gzip
import http.client

import pytest

from tertulia.site.serve import Server


@pytest.fixture(scope="module")
def get(tmp_path_factory):
    base = tmp_path_factory.mktemp("host")
    (base / "secret.txt").write_text("private")
    (base / "site").mkdir()
    (base / "site/index.html").write_text("home")
    (base / "site/a b.wasm").write_bytes(b"0123456789")

    def request(path, method="GET", **headers):
        connection = http.client.HTTPConnection("127.0.0.1", server.server_port)
        connection.request(
            method, path, headers={k.replace("_", "-"): v for k, v in headers.items()}
        )
        response = connection.getresponse()
        answer = response.status, response.read(), response.headers
        connection.close()
        return answer

    with Server({"/app/": base / "site"}, compress=True).running() as server:
        request.secret = base / "secret.txt"
        yield request


def test_a_page_comes_with_no_isolation_headers(get):
    status, body, headers = get("/app/?model=starter")
    assert (status, body) == (200, b"home")
    assert not [name for name in headers if name.startswith("Cross-Origin")]
    assert get("/app")[2]["Location"] == "/app/"
    assert get("/app/", "HEAD")[1] == b""


@pytest.mark.parametrize(
    ("wanted", "status", "body", "content_range"),
    [
        ("bytes=2-4", 206, b"234", "bytes 2-4/10"),
        ("bytes=7-", 206, b"789", "bytes 7-9/10"),
        ("bytes=7-99", 206, b"789", "bytes 7-9/10"),
        ("bytes=10-", 416, b"", "bytes */10"),
        ("lines=1-2", 200, b"0123456789", None),
    ],
)
def test_ranges(get, wanted, status, body, content_range):
    *answer, headers = get("/app/a%20b.wasm", Range=wanted)
    assert (*answer, headers["Content-Range"]) == (status, body, content_range)


def test_validators_and_compression(get):
    _, body, headers = get("/app/a%20b.wasm", Accept_Encoding="gzip")
    assert (gzip.decompress(body), headers["Content-Type"]) == (b"0123456789", "application/wasm")
    assert get("/app/a%20b.wasm", If_None_Match=headers["ETag"])[0] == 304
    assert get("/app/a%20b.wasm", Range="bytes=5-", If_Range='"older"')[0] == 200


def test_nothing_outside_the_folder_is_served(get):
    paths = ["/app/../secret.txt", "/app/%2e%2e/secret.txt", f"/app/{get.secret}", "/app/%00", "/"]
    assert [get(path)[0] for path in [*paths, "/app/" + "x" * 5000]] == [404] * 6
