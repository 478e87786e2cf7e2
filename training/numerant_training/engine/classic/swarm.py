"""Particle swarm optimisation: no gradients, only losses compared between sets of weights."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree

from numerant_training.datasets.samples import Samples
from numerant_training.engine.objective import Objective
from numerant_training.engine.optimisers import EndEpoch, State
from numerant_training.engine.steps import Weights

INERTIA, PULL = 0.7298, 1.4962  # Clerc and Kennedy's constriction


class Particles(NamedTuple):
    """Each is (particles, parameters), but for the losses."""

    positions: Any
    velocities: Any
    bests: Any
    best_losses: Any


class Swarm:
    """An epoch scores every particle on all the data, and moves each once. The weights are the best yet seen."""

    def __init__(self, objective: Objective, train: Samples) -> None:
        self._objective, self._train, self._recipe = objective, train, objective.network.recipe

    def start(self, weights: Weights) -> State:
        count, rate = self._recipe.optimizer.particles, self._recipe.optimizer.learning_rate
        positions = np.tile(ravel_pytree(weights.learned)[0], (count, 1))
        velocities = np.random.default_rng(self._recipe.seed).uniform(-rate, rate, positions.shape).astype(np.float32)
        return State(weights, Particles(positions, velocities, positions, np.full(count, np.inf, np.float32)))

    def run(self, state: State, epochs: range, end_epoch: EndEpoch) -> None:
        weights, (positions, velocities, bests, best_losses) = state.weights, state.moments
        unflatten, fixed = ravel_pytree(weights.learned)[1], weights.fixed
        data = jnp.asarray(self._train.images, jnp.float32), jnp.asarray(self._objective.targets(self._train))
        fastest = self._recipe.optimizer.learning_rate

        @jax.jit
        def score(flat: Array, images: Array, labels: Array) -> tuple[Array, Weights]:
            loss, seen = self._objective(unflatten(flat), fixed, images, labels, jax.random.key(0))
            return loss, Weights(unflatten(flat), seen.fixed)

        for epoch in epochs:
            positions = positions + velocities
            losses = np.array([score(position, *data)[0] for position in positions])
            if losses.min() < best_losses.min():
                weights = score(positions[losses.argmin()], *data)[1]
            bests = np.where((losses < best_losses)[:, None], positions, bests)
            best_losses = np.fmin(losses, best_losses)

            own, shared = np.random.default_rng([self._recipe.seed, epoch]).random((2, *bests.shape), np.float32)
            pulls = own * (bests - positions) + shared * (bests[best_losses.argmin()] - positions)
            velocities = np.clip(INERTIA * velocities + PULL * pulls, -fastest, fastest)
            if not end_epoch(State(weights, Particles(positions, velocities, bests, best_losses))):
                return
