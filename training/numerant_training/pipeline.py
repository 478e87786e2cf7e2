"""Recipe to version: load, fit, export, evaluate the exported file, publish, and pass the gate."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import jax
import numpy as np

from numerant.registry.card import Card
from numerant.registry.session import Session
from numerant.registry.storage import Storage, checked_name
from numerant.registry.versions import SAMPLES, Registry, digest, new_version
from numerant.settings import Settings
from numerant_training.datasets import catalogue
from numerant_training.datasets.samples import Samples, fingerprint
from numerant_training.datasets.spellings import as_written
from numerant_training.datasets.store import BUILT_IN, DatasetStore
from numerant_training.engine import boosting
from numerant_training.engine.alphabets import with_alphabet
from numerant_training.engine.checkpoint import Checkpoint
from numerant_training.engine.export.assembly import export
from numerant_training.engine.fit import Fitted, fit
from numerant_training.engine.network import Network
from numerant_training.engine.parallel import Report, cache_compilation, run_all
from numerant_training.engine.steps import Weights
from numerant_training.engine.weights_file import pack_weights, unpack_weights
from numerant_training.evaluation import erasure, gate, reference_samples
from numerant_training.evaluation.metrics import Outcomes, evaluate, pick_threshold
from numerant_training.evaluation.reference_samples import ReferenceSamples
from numerant_training.heads import HEADS
from numerant_training.progress import Progress, Tracker
from numerant_training.recipes.planning import WEIGHTS, plan
from numerant_training.recipes.schema import Recipe


class Run:
    """A recipe with its data loaded and its networks built."""

    def __init__(self, recipe: Recipe, settings: Settings) -> None:
        cache_compilation(settings.home)
        self.settings, self.registry = settings, Registry(Storage(settings))
        store = DatasetStore(self.registry.storage)
        self.plan = plan(recipe, self.registry, store.outline)
        self.recipe, parent, task = self.plan.recipe, self.plan.parent, self.plan.task
        self.known_erasures = erasure.recorded(self.registry)
        self.inherited = ReferenceSamples.load(self.registry, parent) if parent else None
        if self.inherited and parent and parent.alphabet != task.alphabet:  # its labels have `?` for the new symbols
            self.inherited = self.inherited.without(lambda samples: np.ones(len(samples), bool))
        self.dataset = catalogue.load(
            self.recipe, settings, store, task, self.inherited.lineage if self.inherited else None
        )
        rejects = parent.classes != len(task.alphabet) if parent else self.dataset.train.has_foreign
        self.head = HEADS[task.name].of(task, rejects)
        self.networks = [Network(each, task.shape, self.head) for each in self.recipe.networks()]
        respelt = parent and self.head.spells and self.recipe.dataset not in BUILT_IN
        self._speller = self.registry.load(parent.model, parent.version) if parent and respelt else None
        # Held-out labels stay as they were given, since the figures are about those.
        self.dataset = replace(self.dataset, train=self._as_written(self.dataset.train))

    def fit(self, report: Report, checkpoints: str | None = None, jobs: int | None = None) -> list[Fitted]:
        parent = self.plan.parent
        starts: Sequence[Weights | None] = (
            unpack_weights(self.registry.file(parent, WEIGHTS), self.networks)
            if parent
            else [None] * len(self.networks)
        )
        if parent and parent.alphabet != self.plan.task.alphabet:
            starts = [start and with_alphabet(start, parent.alphabet, self.plan.task.alphabet) for start in starts]
        train, validation = self._epoch_of_samples(), self._as_written(self.dataset.validation)

        def task(index: int, samples: Samples, start: Weights | None) -> Callable[[Report], Fitted]:
            network = self.networks[index]
            return partial(_fit_one, index, network, start, samples, validation, self.settings, checkpoints)

        if self.recipe.boosting and not parent:
            return boosting.fit_in_turn(lambda index, samples, start: task(index, samples, start)(report), train)
        return run_all([task(index, train, start) for index, start in enumerate(starts)], report, jobs)

    def export(self, fitted: list[Fitted]) -> bytes:
        return export(self.recipe, fitted, self._as_written(self.dataset.validation))

    def bundle(self, fitted: list[Fitted], model: str, version: str) -> tuple[Card, dict[str, bytes]]:
        dataset, parent, task = self.dataset, self.plan.parent, self.plan.task
        onnx = self.export(fitted)
        session = Session(onnx)
        tested = Outcomes.of(task, session, dataset.test)
        threshold = pick_threshold(Outcomes.of(task, session, dataset.real_validation), self.recipe.tolerated_error)
        if parent and len(dataset.real_validation) < self.head.threshold_samples:  # too few to justify a lower one
            threshold = max(threshold, parent.threshold)
        kept = ReferenceSamples.gather(dataset, tested, self.inherited, self.head)
        kept = kept.without(erasure.since(self.registry, self.known_erasures))
        files = {
            "model.onnx": onnx,
            WEIGHTS: pack_weights(self.networks, [each.weights for each in fitted]),
            SAMPLES: kept.pack(),
        }
        card = Card(
            model=model,
            version=version,
            created=datetime.now(UTC),
            parent=parent.title if parent else None,
            files={name: digest(data) for name, data in files.items()},
            task=task.name,
            alphabet=task.alphabet,
            side=task.side,
            preprocessing=task.preprocessing,
            classes=self.head.classes,
            threshold=threshold,
            recipe=self.recipe.model_dump(mode="json"),
            seed=self.recipe.seed,
            data_fingerprint=dataset.fingerprint(),
            training_samples=len(dataset.train),
            credits=list(dict.fromkeys([*(parent.credits if parent else []), *dataset.credits])),
            parameters=sum(leaf.size for each in fitted for leaf in jax.tree.leaves(each.weights.learned)),
            training_seconds=round(sum(each.history[-1].seconds for each in fitted), 1),
            curves=fitted[0].curves,
            evaluation=evaluate(tested, dataset.test_name),
        )
        return card, files

    def identity(self) -> str:
        """Equal for two runs only if one can resume from the other's checkpoints."""
        # Defaults count too: a layer's kind is one.
        recipes = [network.recipe.model_dump_json() for network in self.networks]
        rehearsed = fingerprint(self.inherited.rehearsal.hashes()) if self.inherited else ""
        return digest(f"{recipes}{self.dataset.fingerprint()}{rehearsed}".encode())[:24]

    def _as_written(self, samples: Samples) -> Samples:
        return as_written(samples, self._speller) if self._speller else samples

    def _epoch_of_samples(self) -> Samples:
        train = self.dataset.train
        if self.inherited:
            train = Samples.join(train, self.inherited.rehearsal)
        if self.recipe.data.repeats == 1:
            return train
        real = self.dataset.real
        repeats = min(self.recipe.data.repeats, len(train) // max(1, len(real)))
        return Samples.join(train, *[real] * (repeats - 1))


def train(
    recipe: Recipe,
    model: str,
    settings: Settings,
    *,
    promote: gate.Promote = "if_better",
    version: str | None = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
) -> gate.Published:
    """Safe to call again after a crash: it resumes from checkpoints, and never publishes `version` twice."""
    checked_name(model, "model")
    on_progress(Progress(stage="loading data"))
    run = Run(recipe, settings)
    registry, tracker = run.registry, Tracker([network.recipe.epochs for network in run.networks], on_progress)
    # With no version given, the same recipe on the same data finds the checkpoints of an interrupted run.
    checkpoints = f"checkpoints/{version or model}/{run.identity()}"
    if version and registry.has(model, version):
        card = registry.card(model, version)
    else:
        fitted = run.fit(tracker.record, checkpoints)
        on_progress(replace(tracker.progress, stage="evaluating"))
        card, files = run.bundle(fitted, model, version or new_version())
        on_progress(replace(tracker.progress, stage="publishing"))
        registry.publish(card, files)
        if erasure.recorded(registry) != run.known_erasures:  # perhaps since the files were made
            reference_samples.remove(registry, card, erasure.since(registry, run.known_erasures))
    verdict = gate.decide(registry, card, run.dataset.validation, promote)
    registry.storage.clear(checkpoints)
    return gate.Published(card, verdict)


def _fit_one(
    index: int,
    network: Network,
    start: Weights | None,
    train: Samples,
    validation: Samples,
    settings: Settings,
    checkpoints: str | None,
    report: Report,
) -> Fitted:
    checkpoint = Checkpoint(Storage(settings), f"{checkpoints}/{index}.npz") if checkpoints else None
    return fit(network, train, validation, start=start, checkpoint=checkpoint, on_epoch=lambda e: report((index, e)))
