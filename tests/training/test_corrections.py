import numpy as np

from numerant_training.datasets.built_in import published
from numerant_training.datasets.store import DatasetStore
from numerant_training.evaluation import scoring, summary
from numerant_training.evaluation.corrections import CorrectionScores

IMAGES, LABELS = published.bundled_digits()


def test_a_version_reads_each_correction_once_and_the_figures_follow_every_change(registry):
    store, model = DatasetStore(registry.storage), registry.load("digits8")
    watched, counts = registry.load("digits8"), []
    watched.run = lambda images: counts.append(len(images)) or model.run(images)
    scores = CorrectionScores(registry, store)

    def check():
        stored = store.read("feedback")
        assert scores.score(watched).confusion_matrix == scoring.score(registry, model, stored, "").confusion_matrix
        described = (
            scores.describe(lambda kind, shape: watched),
            summary.describe("feedback", stored, lambda kind, shape: model),
        )
        ours, theirs = (each.model_dump(exclude={"created": True, "doubts": {0: {"confidence"}}}) for each in described)
        assert ours == theirs

    ids = [store.add_feedback(np.uint8(IMAGES[row]), str(LABELS[row])) for row in range(20)]
    check()
    store.add_feedback(np.uint8(IMAGES[0]), "5")
    store.delete_correction(ids[1])
    check()
    store.add_feedback(np.uint8(16 - IMAGES[2]), str(LABELS[2]))
    check()

    assert counts == [20, 1]
