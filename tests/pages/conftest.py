import pytest

from helpers import registry_at
from numerant.pages import PageModels


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    registry = registry_at(tmp_path_factory.mktemp("numbers"))
    return PageModels(registry.load("numbers"), registry.load_for_serving)
