"""An ONNX file to a published version."""

from datetime import UTC, datetime

import numpy as np

from numerant.registry.card import FORMAT, Card
from numerant.registry.imported.sandbox import Sandbox
from numerant.registry.storage import checked_name
from numerant.registry.versions import SAMPLES, Registry, digest, new_version
from numerant_training.evaluation import gate
from numerant_training.evaluation.metrics import HIGHEST_THRESHOLD, Outcomes, evaluate, pick_threshold
from numerant_training.evaluation.reference_samples import ReferenceSamples
from numerant_training.importing.layouts import Scale, check_size
from numerant_training.importing.probing import TEN, Probe, find_tensors
from numerant_training.importing.references import references_for
from numerant_training.recipes.schema import Recipe


def import_model(
    registry: Registry, name: str, file: bytes, *, scale: Scale | None = None, promote: gate.Promote = "if_better"
) -> gate.Published:
    """The file is stored just as it came. A file that is refused leaves nothing behind."""
    checked_name(name, "model")
    check_size(len(file))
    with Sandbox(file, inspect=True) as sandbox:
        found = find_tensors(sandbox, scale)
        references, fitted = references_for(found.side), Probe.of(sandbox, found, None)
        task, tensors, testing = references.task, fitted.calibrated, references.testing.of_kind(references.clean)
        known = Outcomes.of(task, lambda _: tensors.probabilities(fitted.scores), references.fitting)
        tested = Outcomes.of(task, lambda images: tensors.probabilities(tensors.raw_scores(sandbox, images)), testing)

    wrong, none = np.array(tested.telling_mistakes(TEN.misread_samples), int), testing[:0]
    kept = ReferenceSamples(references.everything, none, testing[wrong], tested.answers[wrong], none.hashes())
    files = {"model.onnx": file, SAMPLES: kept.pack()}
    card = Card(
        format=FORMAT,
        model=name,
        version=new_version(),
        created=datetime.now(UTC),
        files={filename: digest(data) for filename, data in files.items()},
        task=task.name,
        alphabet=task.alphabet,
        side=task.side,
        preprocessing=task.preprocessing,
        tensors=tensors,
        threshold=_threshold(known),
        evaluation=evaluate(tested, f"a sample of {references.clean}, which it may have trained on"),
    )
    registry.publish(card, files)
    return gate.Published(card, gate.decide(registry, card, references.testing, promote))


def _threshold(known: Outcomes) -> float:
    """A weak model may pass at a low threshold only because it is hardly ever so sure, which proves nothing."""
    threshold = pick_threshold(known, Recipe().tolerated_error)
    return threshold if known.at(threshold).coverage >= 0.5 else HIGHEST_THRESHOLD
