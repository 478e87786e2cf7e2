"""A client made by openapi-python-client asks for what its user asked for."""

import importlib
import subprocess
import sys

import pytest

from helpers import Server


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    (folder / "config.yml").write_text("post_hooks: []")
    with Server(folder / "home", "--no-worker") as server, pytest.MonkeyPatch.context() as patch:
        options = ["--url", f"{server.url}/openapi.json", "--meta", "none", "--config", "config.yml"]
        command = [sys.executable, "-m", "openapi_python_client", "generate", *options, "--output-path", "made"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        patch.syspath_prepend(folder)
        with importlib.import_module("made").Client(server.url) as client:
            yield server, folder / "made", client


def call(generated, operation, *arguments, **options):
    _, package, client = generated
    (path,) = package.glob(f"api/*/{operation}.py")
    module = importlib.import_module(f"made.api.{path.parent.name}.{operation}")
    return module.sync_detailed(*arguments, client=client, **options)


def test_no_route_is_skipped(generated):
    server, package, _ = generated
    operations = sum(map(len, server.get("/openapi.json").json()["paths"].values()))

    assert len(list(package.glob("api/*/[!_]*.py"))) == operations


def test_it_sends_only_the_keys_that_were_set(generated):
    models = importlib.import_module("made.models")
    body = models.TrainRequest(
        base="cnn28-quick", regularization=models.Regularization(l2=0.5), layers=[models.Dense(units=9)]
    )

    assert body.to_dict() == {
        "base": "cnn28-quick",
        "regularization": {"l2": 0.5},
        "layers": [{"kind": "dense", "units": 9}],
    }
    assert call(generated, "train_train_post", body=body).parsed.model == "cnn28-quick"
    assert call(generated, "list_recipes_recipes_get").parsed


def test_it_reads_a_digit_and_reaches_a_versioned_route(generated, ten):
    body = importlib.import_module("made.models").PredictOneJsonBody(pixels=ten[7].tolist())

    answer = call(generated, "predict_one", body=body).parsed
    ready = call(generated, "model_ready_v2_models_name_versions_version_ready_get", answer.model, answer.version)

    assert (answer.digit, ready.status_code) == (7, 200)
