"""A pytest plugin: `--last-skipped` runs only the tests that the last run skipped, and fails any that skip again."""

import pytest

KEY = "numerant/skipped"


def pytest_addoption(parser):
    parser.addoption("--last-skipped", action="store_true", help="run what the last run skipped, and allow no skip")


def pytest_configure(config):
    config.pluginmanager.register(Rerun() if config.getoption("--last-skipped") else Record())


class Record:
    def __init__(self):
        self.skipped = set()

    def pytest_runtest_logreport(self, report):
        if report.skipped and not hasattr(report, "wasxfail"):
            self.skipped.add(report.nodeid)

    pytest_collectreport = pytest_runtest_logreport

    def pytest_sessionfinish(self, session):
        if hasattr(session.config, "cache") and not hasattr(session.config, "workerinput"):  # xdist's see only a part
            session.config.cache.set(KEY, sorted(self.skipped))


class Rerun:
    def pytest_collection_modifyitems(self, config, items):
        skipped = config.cache.get(KEY, [])
        items[:] = [item for item in items if item.nodeid in skipped or item.nodeid.partition("::")[0] in skipped]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self):
        return _fail_if_skipped((yield))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self):
        return _fail_if_skipped((yield))


def _fail_if_skipped(report):
    if report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", report.longrepr[2]
    return report
