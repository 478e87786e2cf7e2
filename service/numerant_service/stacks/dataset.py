"""A stack's corrected cells as a data set, which goes with the stack unless the user chose to keep it."""

import re
import secrets
from contextlib import suppress

import numpy as np

from numerant import limits
from numerant.errors import Conflict, CorruptVersion, InvalidDataset, NotFound, TooLarge
from numerant.pages.pictures import cell_picture
from numerant.registry.versions import Registry
from numerant_service.stacks.resolved import ResolvedStack
from numerant_training.datasets.store import DatasetStore, Pictures, for_storage
from numerant_training.datasets.uploads.labels import text_of
from numerant_training.datasets.uploads.upload import Omissions
from numerant_training.evaluation.erasure import erase_dataset

GOES_WITH_STACK = re.compile(r"stack-([0-9a-f]{20})-[0-9a-f]{4}")  # part of the stored format


def name_for(stack: str, given: str | None, *, keep: bool) -> str:
    """The name alone says whether a data set goes with its stack."""
    if given and GOES_WITH_STACK.fullmatch(given):
        raise Conflict(f"Names such as {given!r} are for data sets that go with their stack. Choose another.")
    return given or f"{'kept' if keep else 'stack'}-{stack}-{secrets.token_hex(2)}"


def corrected_pictures(stack: ResolvedStack) -> tuple[Pictures, Omissions]:
    """A page counts as a writer, so that no page is both trained and tested on."""
    pictures, rows, pixels, omissions = [], [], 0, Omissions()
    for page in stack.corrected_pages():
        opened, source = stack.stored.picture(page.found), page.source
        for address, cell in page.cells.items():
            if not cell.corrected:
                continue
            where = f"{source.file}, page {source.page}, {address}"
            try:
                rows.append((text_of(cell.text, str(address)), where, str(source.number)))
            except InvalidDataset as error:
                omissions.add(where, str(error))
                continue
            pictures.append(for_storage(cell_picture(opened, cell)))
            pixels += pictures[-1].size
        if len(rows) > limits.DATASET_SAMPLES or pixels > limits.DATASET_PIXELS:
            raise TooLarge("The stack has more corrected cells than a data set may hold.")
    if not rows:
        raise Conflict("No cell of the stack has been corrected or confirmed, so there is nothing to learn from.")
    return Pictures(pictures, *(np.array(column) for column in zip(*rows, strict=True))), omissions


def erase_derived(registry: Registry, stack: str) -> None:
    """A version may hold samples of a data set that has itself been deleted, so the cards are asked too."""
    names = set(DatasetStore(registry.storage).names())
    for model in registry.names():
        for version in registry.versions(model):
            with suppress(CorruptVersion, NotFound):
                names.add((registry.card(model, version).recipe or {}).get("dataset", ""))
    for name in names:
        if (found := GOES_WITH_STACK.fullmatch(name)) and found[1] == stack:
            with suppress(NotFound):  # nothing of it is left
                erase_dataset(registry, name)
