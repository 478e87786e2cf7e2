"""Choosing rows to hold out."""

import numpy as np

from numerant.arrays import Array
from numerant.errors import InvalidDataset


def stratified_order(labels: Array, seed: int) -> Array:
    """A shuffle in which every prefix holds the digits in about their overall proportions."""
    rng = np.random.default_rng(seed)
    place = np.empty(len(labels))
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        place[rows] = (rng.permutation(len(rows)) + rng.random(len(rows))) / len(rows)
    return np.argsort(place)


def hold_out(labels: Array, share: float, seed: int, bundles: Array | None = None) -> Array:
    """A mask of about `share` of the rows. Rows with the same number in `bundles` stay on one side."""
    bundles = np.arange(len(labels)) if bundles is None else bundles
    _, first_rows, bundle_of, sizes = np.unique(bundles, True, True, True)
    held, room = np.zeros(len(sizes), bool), round(share * len(labels))
    for bundle in stratified_order(labels[first_rows], seed):
        if sizes[bundle] <= 1.5 * room and sizes[bundle] < len(labels):
            held[bundle], room = True, room - sizes[bundle]
    if share and not held.any() and len(sizes) > 1:
        held[sizes.argmin()] = True
    return held[bundle_of]


def hold_out_unseen(labels: Array, share: float, seed: int, bundles: Array, trained: Array, reserved: Array) -> Array:
    """As `hold_out`, for a fine-tune whose ancestors `trained` on some rows and `reserved` others for scoring.

    New rows give up their share, and the reserved ones make up the rest. So most new rows are trained on, and the
    held-out part does not dwindle from one generation to the next.
    """
    spent = np.isin(bundles, bundles[trained])
    old = np.isin(bundles, bundles[reserved]) & ~spent
    new = ~spent & ~old
    held = np.zeros(len(labels), bool)
    for rows, wanted in ((new, share * new.sum()), (old, share * (~new).sum())):
        if 0 < rows.sum() <= wanted + 0.5:
            held[rows] = True
        elif rows.any():
            held[rows] = hold_out(labels[rows], wanted / rows.sum(), seed, bundles[rows])
    if not held.any() and spent.any() and not spent.all():  # a lone unseen writer
        held = ~spent
    return held


def balanced(labels: Array, count: int, seed: int) -> Array:
    """`count` rows, in their first order, with the same number of each digit as far as there are enough."""
    order = np.random.default_rng(seed).permutation(len(labels))
    turn = np.empty(len(labels), int)
    for label in np.unique(labels):
        rows = order[labels[order] == label]
        turn[rows] = np.arange(len(rows))
    return np.sort(np.argsort(turn, kind="stable")[:count])


def folds_of(labels: Array, folds: int, seed: int, bundles: Array) -> Array:
    """Each row's fold for cross-validation. Rows with the same number in `bundles` share one."""
    _, first_rows, bundle_of = np.unique(bundles, return_index=True, return_inverse=True)
    if len(first_rows) < folds:
        raise InvalidDataset(f"{folds} folds need {folds} writers or distinct images; there are {len(first_rows)}.")
    place = np.argsort(stratified_order(labels[first_rows], seed))
    return np.asarray(place * folds // len(place))[bundle_of]
