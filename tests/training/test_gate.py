import numpy as np
import pytest

from helpers import TINY
from numerant import Classifier
from numerant.errors import InvalidDataset
from numerant.tasks import DigitTask
from numerant_training import pipeline
from numerant_training.datasets.built_in import published
from numerant_training.datasets.samples import Samples
from numerant_training.datasets.store import DatasetStore, Pictures
from numerant_training.evaluation import gate, summary
from numerant_training.evaluation.paired import Marks, PairedScores
from numerant_training.evaluation.reference_samples import ReferenceSamples
from numerant_training.recipes import cookbook
from numerant_training.recipes.schema import Recipe

IMAGES, LABELS = published.bundled_digits()


def store(settings, registry, name, images, labels):
    pictures = Pictures(
        list(np.uint8(images)), labels.astype(str), np.arange(len(labels)).astype(str), np.full(len(labels), "")
    )
    DatasetStore(registry.storage).add(
        summary.describe(name, pictures, Classifier(settings=settings).model_for), pictures
    )


def test_only_a_real_improvement_goes_live(settings, registry):
    def train(promote="if_better", **keys):
        return pipeline.train(Recipe(**TINY | keys), "mine", settings, promote=promote)

    weak, strong, same, worse = train(epochs=1), train(epochs=30), train(epochs=31), train(epochs=2)

    assert [each.verdict.promoted for each in (weak, strong, same, worse)] == [True, True, False, False]
    assert [each.verdict.outcome for each in (weak, strong, same, worse)] == [
        "first",
        "better",
        "inconclusive",
        "forgot",
    ]
    assert "first version" in weak.verdict.reason
    assert "by more than chance" in same.verdict.reason
    assert "worse" in worse.verdict.reason
    assert not train("never", epochs=60).verdict.promoted
    assert registry.live("mine") == strong.card.version
    assert train("always", epochs=2).card.version == registry.live("mine")


def test_a_model_of_another_size_does_not_replace_the_live_one(settings, registry):
    verdict = pipeline.train(Recipe(**TINY), "digits28", settings).verdict

    assert not verdict.promoted
    assert "another kind of input" in verdict.reason


RANDOM_LABELS = np.random.default_rng(0).permutation(LABELS)
FINE_TUNE = {"base": "fine-tune", "data.repeats": 1, "regularization.distortions.share": 0.01}
UPLOADS = {
    "transposed": (IMAGES.transpose(0, 2, 1), LABELS),
    "shuffled": (IMAGES, RANDOM_LABELS),
    "two-digits": (IMAGES[np.isin(LABELS, [1, 8])], LABELS[np.isin(LABELS, [1, 8])]),
    "clean": (IMAGES, LABELS),
}


@pytest.mark.parametrize("keys", [TINY, {**FINE_TUNE, "parent": "mine", "optimizer.learning_rate": 0.01}])
def test_clean_data_replaces_a_weak_model_and_spoiled_data_does_not(settings, registry, keys):
    pipeline.train(Recipe(**TINY | {"epochs": 40, "data": {"train_samples": 60}}), "mine", settings)
    verdicts = {}
    for name, upload in UPLOADS.items():
        store(settings, registry, name, *upload)
        result = pipeline.train(cookbook.build({**keys, "dataset": name, "epochs": 20}), "mine", settings)
        verdicts[name] = (result.verdict.promoted, registry.live("mine") == result.card.version)

    assert verdicts == {name: (name == "clean",) * 2 for name in UPLOADS}


def test_a_first_fine_tune_is_told_the_true_reason_and_whose_errors_are_whose(settings, registry):
    store(settings, registry, "shuffled", IMAGES[:100], RANDOM_LABELS[:100])
    # So small a step leaves it level with its parent on the reference set.
    keys = {**FINE_TUNE, "parent": "digits8", "dataset": "shuffled", "epochs": 1, "optimizer.learning_rate": 1e-7}

    result = pipeline.train(cookbook.build(keys), "mine", settings)

    errors = round(20 * (1 - result.card.evaluation.accuracy))
    assert not result.verdict.promoted
    assert "under half" in result.verdict.reason
    assert f"of 20 images that neither trained on, the new version misreads {errors} and" in result.verdict.reason
    evidence = result.verdict.evidence
    assert (result.verdict.outcome, evidence.samples, evidence.errors) == ("suspect_labels", 20, errors)


def test_a_second_fine_tune_is_scored_only_on_images_that_no_ancestor_trained_on(settings, registry):
    store(settings, registry, "first", IMAGES[:300], RANDOM_LABELS[:300])
    store(settings, registry, "grown", IMAGES[:400], RANDOM_LABELS[:400])
    learn_by_heart = {"layers": [{"kind": "dense", "units": 256}], "epochs": 150, "optimizer.learning_rate": 0.01}
    first = cookbook.build({**learn_by_heart, "dataset": "first", "data": {"test_share": 0, "validation_share": 0.2}})
    assert pipeline.train(first, "mine", settings).card.curves.train_accuracy[-1] > 0.9
    recipe = cookbook.build({**FINE_TUNE, "parent": "mine", "dataset": "grown", "epochs": 1})

    evaluation = pipeline.train(recipe, "mine", settings, promote="always").card.evaluation

    assert (evaluation.samples, evaluation.accuracy < 0.25) == (80, True)  # chance is 0.1
    learnt = set(pipeline.Run(first, settings).dataset.train.hashes())
    for keys in ({}, {"data.test_share": 0.2}, {"dataset": "digits"}):
        third = pipeline.Run(cookbook.override(recipe, keys), settings).dataset
        assert learnt.isdisjoint([*third.validation.hashes(), *third.test.hashes()])


def test_a_fine_tune_with_nothing_left_to_score_on_is_refused(settings, registry):
    pipeline.train(Recipe(**TINY), "mine", settings)
    learnt = ReferenceSamples.load(registry, registry.card("mine")).rehearsal[:100]
    store(settings, registry, "learnt", learnt.images, learnt.labels)

    with pytest.raises(InvalidDataset, match="too little is left"):
        pipeline.Run(cookbook.build({**FINE_TUNE, "parent": "mine", "dataset": "learnt"}), settings)


def test_recipes_that_differ_only_in_a_layers_kind_share_no_checkpoint(settings):
    runs = [pipeline.Run(Recipe(layers=[{"kind": kind, "units": 8}]), settings) for kind in ("dense", "recurrent")]

    assert runs[0].identity() != runs[1].identity()


def test_copies_and_writers_never_straddle_a_split(settings, registry):
    writers = np.arange(600) // 50
    rows = np.concatenate([np.arange(600), np.arange(600, 900), np.arange(600, 900)])
    groups = np.concatenate([writers.astype(str), np.full(600, "")])
    pictures = Pictures(list(np.uint8(IMAGES[rows])), LABELS[rows].astype(str), rows.astype(str), groups)
    info = summary.describe("grouped", pictures, Classifier(settings=settings).model_for)
    DatasetStore(registry.storage).add(info, pictures)

    dataset = pipeline.Run(Recipe(dataset="grouped"), settings).dataset

    hashes = Samples.seen_by(DigitTask("scale-only", 8), IMAGES[:900], LABELS[:900], "").hashes().tolist()
    owner = dict(zip(hashes, [*writers, *range(600, 900)], strict=True))
    parts = [
        {owner[each] for each in part.hashes().tolist()} for part in (dataset.train, dataset.validation, dataset.test)
    ]
    assert (info.duplicates, info.groups) == (300, 12)
    assert all(parts)
    assert len(set.union(*parts)) == sum(map(len, parts))


@pytest.mark.parametrize(("more_errors", "margin", "lost"), [(20, 0, True), (20, 0.2, False), (45, 0.2, True)])
def test_a_margin_excuses_only_that_much_forgetting(more_errors, margin, lost):
    assert paired(marks(400, 100 + more_errors), marks(400, 100)).lost(margin) == lost


def marks(count, errors, confidence=0.9):
    return Marks(np.arange(count) >= errors, np.full(count, confidence), np.ones(count))


def paired(new, old):
    return PairedScores(new, old, (np.arange(len(new.right)) % 10).astype(str))


@pytest.mark.parametrize(
    ("new", "old", "outcome", "as_first", "as_successor"),
    [
        (marks(60, 5), marks(60, 4), "inconclusive", True, False),
        (marks(60, 3), marks(60, 4), "inconclusive", True, False),
        (marks(60, 3, 0.95), marks(60, 4, 0.6), "better", True, True),  # and surer of all the rest
        (marks(60, 4, 0.95), marks(60, 4, 0.6), "inconclusive", True, False),  # surer alone is no gain
        (marks(60, 12), marks(60, 4), "worse", False, False),
    ],
)
def test_too_little_evidence_is_told_apart_from_harm(new, old, outcome, as_first, as_successor):
    verdicts = gate.as_first(paired(new, old), "it"), gate.as_successor(paired(new, old), "it", 0.9)

    assert [(each.outcome, each.promoted) for each in verdicts] == [(outcome, as_first), (outcome, as_successor)]
