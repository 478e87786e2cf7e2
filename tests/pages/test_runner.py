import os
import time

from numerant import limits
from numerant.inputs.documents import PageEntry
from numerant.pages.runner import Job, run_pages


class Trap:
    """Makes a call in the process that receives it."""

    def __init__(self, *call):
        self.call = call

    def __reduce__(self):
        return self.call[0], self.call[1:]


def details(settings, registry, *paths):
    entries = [PageEntry(str(at), 1, path, "It is torn.") for at, path in enumerate(paths)]
    job = Job(settings, registry.card("numbers").origin, None, keeps_pictures=False)
    return [each.page.detail for each in run_pages(entries, job, processes=2)]


def test_a_page_that_brings_its_process_down_or_raises_the_unexpected_fails_alone(settings, registry):
    found = details(settings, registry, None, Trap(os._exit, 1), Trap(divmod, 1, 0), None)

    assert [each.partition("(")[2].partition(")")[0] for each in found] == ["", "exit code 1", "ZeroDivisionError", ""]
    assert found[0] == found[3] == "It is torn."


def test_a_page_that_hangs_runs_out_of_time(settings, registry, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_SECONDS", 10)

    assert details(settings, registry, Trap(time.sleep, 1000)) == ["Reading it took over 10 seconds, the limit."]
