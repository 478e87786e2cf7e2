"""A home made by the first release must open whole in every later one. Never make this archive again."""

import tarfile
from pathlib import Path

from sklearn.datasets import load_digits

from helpers import Server, golden
from numerant import Classifier
from numerant_training.evaluation.reference_samples import ReferenceSamples


def test_a_format_1_home_opens_and_its_work_goes_on(home):
    with tarfile.open(Path(__file__).with_name("format-1") / "home.tar.gz") as archive:
        archive.extractall(home, filter="data")
    digits = load_digits()

    with Server(home) as server:
        waiting, done = server.get("/train").json()
        answers = server.post("/predict/batch?model=kept", json={"pixels": digits.data[:10].tolist()}).json()
        assert [each["digit"] for each in answers["predictions"]] == [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
        assert (done["status"], done["version"]) == ("succeeded", answers["version"])
        assert [(each["name"], each["samples"]) for each in server.get("/datasets").json()] == [
            ("mine", 300),
            ("feedback", 1),
        ]
        assert server.get(done["metrics_url"]).json()["feedback"]["samples"] == 1

        # It was queued by that release, and fine-tunes that version on that data set.
        job = server.finished(waiting["id"])
        assert (job["status"], job["model"]) == ("succeeded", "kept")
        assert job["accuracy"] > 0.8  # on the few dozen images that its parent never trained on


def test_a_format_1_model_of_numbers_answers_as_it_did(settings, registry):
    registry.install_shipped(Path(__file__).with_name("format-1"))
    old = registry.card("numbers", registry.versions("numbers")[0])
    cases = golden("line-1")

    readings = (
        Classifier("numbers", old.version, settings=settings).read_batch([each["picture"] for each in cases]).readings
    )

    assert (old.format, old.task, old.alphabet) == (1, "number", "0123456789.,-?")
    assert [each.status for each in readings] == [str(case["status"]) for case in cases]
    sure = [(each, case) for each, case in zip(readings, cases, strict=True) if case["confidence"] > 0.5]
    assert len(sure) > 5
    assert [each.text for each, _ in sure] == [str(case["text"]) for _, case in sure]
    assert all(len(truth) for _, truth, _ in ReferenceSamples.load(registry, old).mistakes()[:5])
