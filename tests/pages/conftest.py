import pytest

from helpers import registry_at


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return registry_at(tmp_path_factory.mktemp("numbers")).load("numbers")
