import numpy as np
import pytest

from helpers import TINY
from numerant import Classifier
from numerant_training import cookbook, pipeline
from numerant_training.data import intake, published
from numerant_training.data.samples import Samples
from numerant_training.data.store import DatasetStore, Pictures
from numerant_training.recipe import Recipe

IMAGES, LABELS = published.bundled_digits()


def store(settings, registry, name, images, labels):
    pictures = Pictures(list(np.uint8(images)), labels, np.arange(len(labels)).astype(str), np.full(len(labels), ""))
    DatasetStore(registry.storage).add(
        intake.describe(name, pictures, Classifier(settings=settings).model_for), pictures
    )


def test_only_a_real_improvement_goes_live(settings, registry):
    def train(promote="if_better", **keys):
        return pipeline.train(Recipe(**TINY | keys), "mine", settings, promote=promote)

    weak, strong, same, worse = train(epochs=1), train(epochs=30), train(epochs=31), train(epochs=2)

    assert [each.verdict.promoted for each in (weak, strong, same, worse)] == [True, True, False, False]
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


SPOILED = {
    "transposed": (IMAGES.transpose(0, 2, 1), LABELS),
    "shuffled": (IMAGES, np.random.default_rng(0).permutation(LABELS)),
    "two-digits": (IMAGES[np.isin(LABELS, [1, 8])], LABELS[np.isin(LABELS, [1, 8])]),
}


@pytest.mark.parametrize("name", SPOILED)
@pytest.mark.parametrize("keys", [TINY, {"base": "fine-tune", "parent": "digits8", "data.repeats": 1, "epochs": 2}])
def test_spoiled_data_cannot_replace_the_live_model(settings, registry, name, keys):
    store(settings, registry, name, *SPOILED[name])
    live = registry.live("digits8")

    result = pipeline.train(cookbook.build({**keys, "dataset": name}), "digits8", settings)

    assert not result.verdict.promoted
    assert registry.live("digits8") == live != result.card.version


def test_a_first_fine_tune_that_fails_against_its_parent_is_not_live(settings, registry):
    store(settings, registry, "shuffled", *SPOILED["shuffled"])
    recipe = cookbook.build(
        {"base": "fine-tune", "parent": "digits8", "dataset": "shuffled", "data.repeats": 1, "epochs": 2}
    )

    verdict = pipeline.train(recipe, "mine", settings).verdict

    assert not verdict.promoted
    assert "parent" in verdict.reason


def test_copies_and_writers_never_straddle_a_split(settings, registry):
    writers = np.arange(600) // 50
    rows = np.concatenate([np.arange(600), np.arange(600, 900), np.arange(600, 900)])
    groups = np.concatenate([writers.astype(str), np.full(600, "")])
    pictures = Pictures(list(np.uint8(IMAGES[rows])), LABELS[rows], rows.astype(str), groups)
    info = intake.describe("grouped", pictures, Classifier(settings=settings).model_for)
    DatasetStore(registry.storage).add(info, pictures)

    dataset = pipeline.Run(Recipe(dataset="grouped"), settings).dataset

    hashes = Samples.normalised(IMAGES[:900], LABELS[:900], "", "scale-only", 8).hashes().tolist()
    owner = dict(zip(hashes, [*writers, *range(600, 900)], strict=True))
    parts = [
        {owner[each] for each in part.hashes().tolist()} for part in (dataset.train, dataset.validation, dataset.test)
    ]
    assert (info.duplicates, info.groups) == (300, 12)
    assert all(parts)
    assert len(set.union(*parts)) == sum(map(len, parts))
