"""Behind a real nginx, set up with the shipped deploy/nginx.conf."""
# ruff: noqa: F811

import contextlib
import re
import shutil
import socket
import subprocess
import time
import warnings

import httpx
import pytest
from playwright.sync_api import expect

from helpers import ROOT, TINY, Server, new_home, npz, numerant, require, wait_for
from numerant import Client
from numerant.settings import Settings
from numerant_service.http.app import create_app
from service.test_connections import connect
from service.test_page import browser, page  # noqa: F401

KEY = {"Authorization": "Bearer sesame"}
SEVEN = ROOT / "examples" / "seven.jpg"
GET = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
PASSING_THE_PREFIX_ON = {"http://numerant/": "http://numerant", "proxy_set_header X-Forwarded-Prefix /digits;": ""}


@contextlib.contextmanager
def nginx(server, edits=None):
    """A client whose base is the prefix."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    require(program, "nginx")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    site = (ROOT / "deploy" / "nginx.conf").read_text()
    for old, new in {":8000;": f":{server.port};", ":8080;": f":{port};", **(edits or {})}.items():
        assert old in site
        site = site.replace(old, new)
    folders = "".join(f"{use}_temp_path nginx-{use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {folders}\n{site} }}"
    (server.home / "nginx.conf").write_text(main)
    with (
        subprocess.Popen([program, "-p", server.home, "-c", "nginx.conf", "-e", "stderr"]) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}/digits/", headers=KEY, timeout=90) as http,
    ):

        def listening():
            assert process.poll() is None
            with contextlib.suppress(httpx.ConnectError):
                return http.get("healthz").is_success

        try:
            wait_for(listening)
            yield http
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A home, and a job that has succeeded in it."""
    home = new_home(tmp_path_factory.mktemp("proxied"))
    with Server(home) as server:
        return home, server.train(TINY)["id"]


@pytest.fixture(scope="module", params=["named in a header", "named in the settings", "passed on"])
def proxied(request, trained):
    settings = {} if request.param == "named in a header" else {"root_path": "digits/"}
    edits = {
        "named in the settings": {"proxy_set_header X-Forwarded-Prefix /digits;": ""},
        "passed on": PASSING_THE_PREFIX_ON,
    }.get(request.param)
    with Server(trained[0], "--no-worker", api_key="sesame", **settings) as server, nginx(server, edits) as http:
        yield http


def test_links_and_locations_lead_back_through_the_proxy(proxied, trained, ten):
    def follow(link, method="GET", **request):
        assert link.startswith("/digits/")
        return proxied.request(method, proxied.base_url.join(link), **request)

    job = proxied.get(f"train/{trained[1]}").json()
    queued = proxied.post("train", json=TINY)
    data = proxied.post("datasets", data={"name": "ten"}, files={"file": npz(images=ten, labels=range(10))})
    stack = proxied.post("stacks", files={"file": ("seven.jpg", SEVEN.read_bytes())})

    assert follow(job["metrics_url"]).json()["version"] == job["version"]
    assert follow(job["predict_url"], "POST", content=SEVEN.read_bytes()).json()["version"] == job["version"]
    assert proxied.get("train", params={"version": job["version"]}).json()[0]["metrics_url"] == job["metrics_url"]
    assert job["metrics_url"] in proxied.get(f"train/{job['id']}/events").text
    assert [follow(each.headers["location"], "DELETE").is_success for each in (queued, data, stack)] == [True] * 3
    assert proxied.get("openapi.json").json()["servers"] == [{"url": "/digits"}]
    assert proxied.get("docs/", follow_redirects=True).url.path == "/digits/docs"
    with Client(str(proxied.base_url).rstrip("/")) as client:
        assert client.predict(SEVEN).digit == 7


def test_the_access_rule_holds_under_the_prefix(proxied):
    def status(method, path):
        return httpx.request(method, proxied.base_url.join(path), content=SEVEN.read_bytes()).status_code

    assert [status("POST", path) for path in ("predict", "feedback?label=7", "digits/train")] == [200, 401, 401]
    assert status("DELETE", "models/regularized8") == 401


def test_the_page_and_the_docs_work_under_the_prefix(proxied, page):
    page.goto(str(proxied.base_url).rstrip("/"))
    page.set_input_files("#file", SEVEN)
    expect(page.locator("#reading")).to_have_text("7")
    page.get_by_role("link", name="Models").click()
    expect(page.locator(".matrix")).to_have_count(1)

    page.get_by_role("link", name="API").click()
    page.get_by_text("Read one digit").click()
    page.get_by_role("button", name="Execute").click()

    expect(page.locator(".live-responses-table")).to_contain_text('"digit": 7')


def test_a_quiet_stream_is_not_buffered_or_timed_out_and_does_not_hold_up_sigterm(home):
    with Server(home, "--no-worker", api_key="sesame") as server, nginx(server, {"timeout 30m": "timeout 20s"}) as http:
        job = http.post("train", json=TINY).json()["id"]
        with http.stream("GET", f"train/{job}/events") as stream:
            lines = filter(None, stream.iter_lines())
            assert '"queued"' in next(lines)
            assert next(lines) == ": heartbeat"

            server.stop()

            assert list(lines) == []  # a stream that was cut off would raise an error
    assert "graceful shutdown exceeded" not in server.log.read_text()


def test_an_idle_connection_outlasts_the_wait_for_a_head_and_uvicorns_own_five_seconds(home):
    with Server(home, "--no-worker", body_timeout=2) as server, connect(server) as connection:
        connection.sendall(GET)
        wait_for(lambda: connection.recv(4096).endswith(b"}"))
        time.sleep(6)
        connection.sendall(GET)

        assert connection.recv(4096).startswith(b"HTTP/1.1 200")


def test_an_idle_connection_is_closed_in_the_end(home):
    with Server(home, "--no-worker", keep_alive=1) as server, connect(server) as connection:
        connection.sendall(GET)

        assert b"".join(iter(lambda: connection.recv(4096), b"")).endswith(b"}")


@pytest.mark.parametrize("prefix", ["//example.com", "https://example.com", "/a/../..", "/a b", "/\\example.com"])
def test_a_header_cannot_send_links_elsewhere(server, prefix):
    assert "servers" not in server.get("/openapi.json", headers={"X-Forwarded-Prefix": prefix}).json()


@pytest.mark.parametrize(("prefix", "cause"), [("/forms/reader", "begins as one of the routes"), ("/a?b", "such as")])
def test_a_prefix_that_cannot_work_is_refused_at_the_start(home, prefix, cause):
    done = numerant(home, "serve", "--port", "0", "--no-worker", root_path=prefix, check=False)

    assert done.returncode
    assert re.search(f"NUMERANT_ROOT_PATH.*{cause}", done.stderr)


def test_a_prefix_means_a_proxy_so_the_server_makes_a_key(home):
    with Server(home, "--no-worker", root_path="/digits") as server:
        assert server.post("/digits/train").status_code == 401
        assert server.get("/digits").headers["location"] == "/digits/"
    assert (home / "api-key").read_text()


@pytest.mark.parametrize("root", ["", "/digits"])
def test_starlettes_test_client_can_drive_the_app(home, root):
    """It leaves out the keys of an ASGI message that are optional."""
    with warnings.catch_warnings(action="ignore"):  # it would rather have another HTTP library
        from starlette.testclient import TestClient

    with TestClient(create_app(Settings(home=home)), root_path=root) as client:
        assert client.get(f"{root}/healthz").status_code == client.get(f"{root}/static/api.js").status_code == 200
        assert client.post(f"{root}/predict", content=SEVEN.read_bytes()).json()["digit"] == 7
        assert client.post(f"{root}/predict", content=iter([bytes(700), bytes(84)])).json()["status"] == "blank"
        assert client.get(f"{root}/openapi.json").json().get("servers") == ([{"url": root}] if root else None)
