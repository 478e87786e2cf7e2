"""Promoting and deleting models, under running servers."""

import pytest

from helpers import Server, copy_version, numerant, wait_for

SMALL = bytes(range(64))


def test_a_version_that_reads_another_size_needs_force(home, registry):
    shipped, small = registry.live("digits28"), copy_version(registry, "digits8", "digits28")

    with Server(home, "--no-worker") as server:
        refusal = server.post("/models/digits28/promote", json={"version": small})
        assert (refusal.status_code, "force" in refusal.json()["detail"]) == (409, True)
        assert server.post("/models/digits28/promote", json={"version": small, "force": True}).json()["live"] == small
        assert server.post("/models/digits28/rollback").json()["live"] == shipped

    assert numerant(home, "models", "promote", "digits28", small, check=False).returncode
    numerant(home, "models", "promote", "digits28", small, "--force")
    assert registry.live("digits28") == small


def test_a_deleted_model_is_gone_and_its_name_is_free(home, registry):
    def publish():
        registry.promote("mine", version := copy_version(registry, "digits8", "mine"))
        return version

    def answering(query=""):
        return server.post(f"/predict?model=mine{query}", content=SMALL).json().get("version")

    first = publish()
    with Server(home, "--no-worker") as server:
        assert answering(f"&version={first}") == answering() == first
        assert server.delete("/models/mine").status_code == 204

        assert answering(f"&version={first}") is answering() is None
        assert not list(home.glob("store/models/mine/*/*"))
        assert "mine" not in [each["name"] for each in server.get("/models").json()]
        for path in ("/models/mine", "/metrics/misread?model=mine"):
            assert server.get(path).status_code == 404
        assert [server.delete(f"/models/{name}").status_code for name in ("mine", "digits8")] == [404, 409]

        assert publish() == answering()
        numerant(home, "models", "delete", "mine")
        wait_for(lambda: answering() is None)
        assert numerant(home, "models", "delete", "digits8", check=False).returncode


@pytest.mark.parametrize(("dataset", "model"), [("numbers", "numbers"), ("handwriting", "digits28")])
def test_a_fresh_home_can_score_on_the_synthetic_data_sets(server, dataset, model):
    metrics = server.get("/metrics", params={"dataset": dataset}).json()

    assert (metrics["model"], metrics["samples"] > 100) == (model, True)


@pytest.mark.parametrize("name", ["finder", "text"])
def test_the_models_that_pages_need_are_described_and_cannot_be_deleted(server, name):
    for path in (f"/models/{name}", f"/metrics?model={name}", f"/metrics/plots/curves.png?model={name}"):
        assert server.get(path).status_code == 200, path
    for path in (
        "/metrics/misread",
        "/metrics/plots/confusion.png",
        "/metrics/plots/misread.png",
        f"/v2/models/{name}",
    ):
        assert server.get(path, params={"model": name}).status_code < 500, path
    for path in ("/predict", "/read", "/read/page"):
        assert server.post(path, params={"model": name}, content=bytes(784)).status_code < 500, path
    assert server.get("/metrics", params={"model": name, "dataset": "digits"}).status_code < 500
    assert server.delete(f"/models/{name}").status_code == 409
