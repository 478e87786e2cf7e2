"""The access rule, on every route in the OpenAPI document."""

import re
import stat

import pytest

from helpers import ROOT, Server, numerant
from numerant.errors import Forbidden
from numerant.settings import Settings
from numerant_service.http import access

KEY = "correct-horse-battery"
PREDICTIONS = {
    "/predict",
    "/predict/batch",
    "/read",
    "/read/batch",
    "/read/page",
    "/v2/models/x/infer",
    "/v2/models/x/versions/x/infer",
}
PUBLIC_READS = {
    *("/", "/docs", "/openapi.json", "/static/api.js", "/healthz", "/readyz", "/metrics/prometheus", "/recipes"),
    *("/models", "/models/x", "/models/x/versions/x", "/models/x/traffic", "/metrics", "/metrics/plots/curves.png"),
    *("/v2", "/v2/health/live", "/v2/health/ready", "/v2/models/x", "/v2/models/x/versions/x"),
    *("/v2/models/x/ready", "/v2/models/x/versions/x/ready"),
}
PRIVATE_READS = {"/metrics/plots/misread.png", "/metrics?dataset=x", "/metrics?%64ataset=x", "/a-route-of-the-future"}


@pytest.fixture(scope="module")
def routes(server):
    paths = server.get("/openapi.json").json()["paths"]
    documented = {(method.upper(), re.sub(r"\{\w+\}", "x", path)) for path in paths for method in paths[path]}
    return documented | {("GET", path) for path in PUBLIC_READS | PRIVATE_READS}


@pytest.fixture(scope="module")
def guarded(routes):
    found = routes - {("GET", path) for path in PUBLIC_READS} - {("POST", path) for path in PREDICTIONS}
    assert {("GET", "/datasets"), ("GET", "/train"), ("POST", "/train")} <= found
    return found


def refused(server, routes, status, **headers):
    # The body is no valid input anywhere, so a call that is let through changes nothing.
    return {
        route for route in routes if server.http.request(*route, headers=headers, content=b"[]").status_code == status
    }


@pytest.mark.parametrize(
    "header",
    [
        {"Origin": "https://example.com"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "localhost.example.com"},
        {"X-Forwarded-For": "127.0.0.1"},
        {"X-Forwarded-Prefix": "/digits"},
        {"Forwarded": "for=127.0.0.1"},
    ],
)
def test_loopback_refuses_private_calls_from_other_pages_hosts_and_proxies(server, routes, guarded, header):
    assert refused(server, routes, 403, **header) == guarded


def test_loopback_needs_no_key_from_its_own_page(server, routes):
    assert refused(server, routes, 403, Origin=server.url) == set()


def test_with_a_key_set_every_private_call_needs_it_and_it_is_never_logged(home, routes, guarded):
    with Server(home, "--no-worker", api_key=KEY, access_log=True) as server:
        for wrong in ("", f"Bearer {KEY}x", f"Basic {KEY}", "Bearer é".encode()):
            assert refused(server, routes, 401, Authorization=wrong) == guarded
        assert refused(server, routes, 401, Authorization=f"Bearer {KEY}", Origin="https://example.com") == set()

    assert "401" in server.log.read_text()
    assert KEY not in server.log.read_text()


def test_figures_on_corrections_are_shown_only_with_permission(home, ten):
    key = {"Authorization": f"Bearer {KEY}"}
    with Server(home, "--no-worker", api_key=KEY) as server:
        server.post("/feedback?label=3", content=ten[3].tobytes(), headers=key)

        assert server.get("/metrics").json()["feedback"] is None
        assert server.get("/metrics", headers=key).json()["feedback"]["samples"] == 1


def test_predictions_can_be_protected_with_a_key_made_at_first_start(home, routes, guarded):
    with Server(home, "--no-worker", protect_predictions=True) as server:
        key = (home / "api-key").read_text()

        assert refused(server, routes, 401) == guarded | {("POST", path) for path in PREDICTIONS}
        assert refused(server, routes, 401, Authorization=f"Bearer {key}") == set()
    assert stat.S_IMODE((home / "api-key").stat().st_mode) == 0o600
    assert access.stored_key(home).read_text() == key not in server.log.read_text()


def test_the_predict_key_may_predict_and_correct_and_nothing_else(home, routes, guarded, ten):
    second = {"Authorization": "Bearer for-browsers", "Origin": "https://forms.example"}
    with Server(home, "--no-worker", api_key=KEY, predict_key="for-browsers", protect_predictions=True) as server:
        assert refused(server, routes, 403, **second) == guarded - {("POST", "/feedback")}
        assert refused(server, routes, 401, **second) == set()
        assert refused(server, routes, 401) == guarded | {("POST", path) for path in PREDICTIONS}
        assert server.post("/predict", content=ten[3].tobytes(), headers=second).json()["digit"] == 3
        assert server.post("/feedback?label=3", content=ten[3].tobytes(), headers=second).status_code == 201
        assert server.get("/metrics", headers=second).json()["feedback"] is None
    assert "for-browsers" not in server.log.read_text()


def test_a_predict_key_never_leaves_the_rest_open(home):
    same = numerant(home, "serve", "--port", "0", api_key=KEY, predict_key=KEY, check=False)
    assert ("must differ" in same.stderr, KEY in same.stderr) == (True, False)

    with Server(home, "--no-worker", predict_key="for-browsers") as server:
        assert server.post("/train").status_code == 401


def test_without_a_key_a_form_shows_its_fields_only_to_a_caller_who_holds_one_of_its_sheets(home):
    sheet, definition, other = (
        (ROOT / "examples" / name).read_bytes() for name in ("quiz.png", "quiz.json", "number.jpg")
    )
    with Server(home, "--no-worker", api_key=KEY) as server:
        parts = {"data": {"name": "secret", "definition": definition.decode()}, "files": {"file": sheet}}
        assert server.post("/forms", headers={"Authorization": f"Bearer {KEY}"}, **parts).status_code == 201

        assert "part_a" in server.post("/read/page?form=secret", content=sheet).json()["fields"]
        unmatched = server.post("/read/page?form=secret", content=other)
        assert (unmatched.json()["status"], "part_a" in unmatched.text) == ("unmatched", False)
        assert "secret" not in server.post("/read/page?form=guess", content=sheet).text


def test_a_call_that_arrives_on_another_interface_is_not_local():
    scope = {"type": "http", "server": ("192.0.2.1", 8000), "headers": [(b"host", b"localhost:8000")]}

    with pytest.raises(Forbidden, match="not on loopback"):
        access.check_permission(scope, Settings())
    access.check_permission(scope, Settings(treat_as_loopback=True))


def test_cors_is_off_until_configured(server, home, ten):
    origin = {"Origin": "https://forms.example"}
    preflight = origin | {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "content-type"}

    assert "access-control-allow-origin" not in server.http.options("/predict", headers=preflight).headers
    with Server(home, "--no-worker", cors_origins="https://forms.example/") as opened:
        replies = [
            opened.http.options("/predict", headers=preflight),
            opened.post("/predict", content=ten[0].tobytes(), headers=origin),
        ]

        assert [(r.status_code, r.headers["access-control-allow-origin"]) for r in replies] == [
            (200, origin["Origin"])
        ] * 2
        assert opened.post("/train", headers=origin).status_code == 403
