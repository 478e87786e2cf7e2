import pytest

from numerant.errors import InvalidInput
from numerant.settings import load_settings


@pytest.mark.parametrize(
    ("variable", "advice"),
    [
        ("NUMERANT_PROTECT_PREDICTION", "Did you mean NUMERANT_PROTECT_PREDICTIONS?"),
        ("numerant_apikey", "Did you mean NUMERANT_API_KEY?"),
        ("NUMERANT_PORT", "--port"),
        ("NUMERANT_ZZZ", "NUMERANT_HOME"),
    ],
)
def test_an_unknown_setting_is_refused_without_its_value(monkeypatch, variable, advice):
    monkeypatch.setenv(variable, "8123")

    with pytest.raises(InvalidInput, match="is not a setting") as refusal:
        load_settings()

    assert advice in str(refusal.value)
    assert "8123" not in str(refusal.value)


@pytest.mark.parametrize("service", ["NUMERANT", "NUMERANT_DB"])
def test_what_kubernetes_sets_for_a_service_is_let_through(monkeypatch, service):
    links = {
        "SERVICE_HOST": "10.0.0.11",
        "SERVICE_PORT": "8000",
        "SERVICE_PORT_HTTP": "8000",
        "PORT": "tcp://10.0.0.11:8000",
        "PORT_8000_TCP": "tcp://10.0.0.11:8000",
        "PORT_8000_TCP_PROTO": "tcp",
        "PORT_8000_TCP_PORT": "8000",
        "PORT_8000_TCP_ADDR": "10.0.0.11",
    }
    for name, value in links.items():
        monkeypatch.setenv(f"{service}_{name}", value)
    monkeypatch.setenv("NUMERANT_PROTECT_PREDICTIONS", "true")

    assert load_settings().protect_predictions
