"""A home made by the first release must open whole in every later one. Never make this archive again."""

import tarfile
from pathlib import Path

from sklearn.datasets import load_digits

from helpers import Server


def test_a_format_1_home_opens_and_its_work_goes_on(home):
    with tarfile.open(Path(__file__).with_name("home-format-1.tar.gz")) as archive:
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
