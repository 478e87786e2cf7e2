import os

from numerant.inputs.documents import PageEntry
from numerant.pages import PageModels
from numerant.pages.parallel import read_entries


class Fatal:
    """Ends the process that receives it, as a crash in a decoder would."""

    def __reduce__(self):
        return os._exit, (1,)


def test_a_page_that_brings_its_process_down_fails_alone(settings, registry):
    entries = [PageEntry(name, 1, Fatal() if name == "b" else None, "It is torn.") for name in "abc"]

    results = read_entries(entries, PageModels(registry.load("numbers"), registry.load), settings=settings, processes=2)

    found = [(result.file, "crashed" in result.reading.detail) for result in results]
    assert found == [("a", False), ("b", True), ("c", False)]
