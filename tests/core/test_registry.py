import shutil
from concurrent.futures import ThreadPoolExecutor

import onnx
import pytest

from helpers import copy_version, registry_at
from numerant.errors import Conflict, CorruptVersion, InvalidInput, NotFound
from numerant.registry.versions import SHIPPED, digest


@pytest.fixture
def versions(registry):
    return [copy_version(registry, "digits8", "mine") for _ in range(4)]


def damage(home, version, filename="model.onnx"):
    path = home / "store" / "models" / "mine" / version / filename
    path.write_bytes(path.read_bytes()[:-1])


def test_rollbacks_retrace_the_promotions_and_skip_what_is_gone(registry, versions):
    for version in versions:
        registry.promote("mine", version)
    registry.delete("mine", versions[1])

    registry.rollback("mine")
    assert registry.live("mine") == versions[2]
    registry.rollback("mine")
    assert registry.live("mine") == versions[0]
    with pytest.raises(Conflict, match="No earlier version"):
        registry.rollback("mine")


def test_a_version_cannot_be_changed_and_the_live_one_cannot_be_deleted(registry, versions):
    registry.promote("mine", versions[0])

    with pytest.raises(Conflict, match="never change"):
        copy_version(registry, "digits8", "mine", versions[1])
    with pytest.raises(Conflict, match="is live"):
        registry.delete("mine", versions[0])


def test_racing_promotions_have_one_winner(home, registry, versions):
    registry.promote("mine", versions[0])
    seen = registry.pointer("mine")

    def attempt(version):
        try:
            registry_at(home).replace("mine", seen, version)
        except Conflict:
            return None
        return version

    with ThreadPoolExecutor(3) as pool:
        assert list(filter(None, pool.map(attempt, versions[1:]))) == [registry.live("mine")]


def test_a_rollback_from_a_version_fails_if_another_comes_first_at_any_moment(home, registry, versions, monkeypatch):
    for version in versions:
        registry.promote("mine", version)
    look = registry.pointer

    def look_and_be_overtaken(name):
        monkeypatch.undo()
        seen = look(name)
        registry_at(home).rollback("mine", versions[3])
        return seen

    monkeypatch.setattr(registry, "pointer", look_and_be_overtaken)
    for _ in range(2):
        with pytest.raises(Conflict):
            registry.rollback("mine", versions[3])

    assert registry.live("mine") == versions[2]


@pytest.mark.parametrize("filename", ["model.onnx", "weights.npz", "card.json"])
def test_a_damaged_version_is_refused_and_the_last_good_one_loads(home, registry, versions, filename):
    registry.promote("mine", versions[0])
    registry.promote("mine", versions[1])
    damage(home, versions[1], filename)
    damage(home, versions[2], filename)

    with pytest.raises(CorruptVersion):
        registry.promote("mine", versions[2])
    assert registry.load_for_serving("mine").version == versions[0]
    registry.promote("mine", versions[3])
    assert registry.load_for_serving("mine").version == versions[3]


def test_a_publish_that_was_cut_short_is_invisible(home, registry, versions):
    (home / "store" / "models" / "mine" / versions[3] / "card.json").unlink()

    assert registry.versions("mine") == versions[:3]
    with pytest.raises(NotFound):
        registry.promote("mine", versions[3])


def test_a_pointer_emptied_by_a_power_cut_changes_nothing(home, registry, versions):
    registry.promote("mine", versions[0])
    (home / "store" / "live" / "mine" / "000000002.json").touch()

    assert registry_at(home).live("mine") == versions[0]
    registry.promote("mine", versions[1])
    assert registry_at(home).live("mine") == versions[1]


def test_a_newer_shipped_version_goes_live_only_where_nobody_chose_one(registry, tmp_path):
    chosen = registry.live("digits28")
    registry.promote("digits28", chosen)
    for name in ("digits8", "digits28"):
        folder = shutil.copytree(SHIPPED / name / registry.live(name), tmp_path / "next" / name / "29990101-000000-0")
        card = registry.card(name).model_copy(update={"version": folder.name})
        (folder / "card.json").write_text(card.model_dump_json())

    registry.install_shipped(tmp_path / "next")

    assert (registry.live("digits8"), registry.live("digits28")) == ("29990101-000000-0", chosen)
    assert "29990101-000000-0" in registry.versions("digits28")


@pytest.mark.parametrize("name", ["../live", "a/b", "", ".", "a\n", "Digits8"])
def test_a_name_cannot_leave_the_store(registry, name):
    with pytest.raises(InvalidInput):
        registry.card(name)


def nonsense(graph):
    model = onnx.load_from_string(graph)
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT:
            tensor.CopyFrom(
                onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor) * float("nan"), tensor.name)
            )
    return model.SerializeToString()


@pytest.mark.parametrize("fault", ["not onnx", "another size", "not numbers"])
def test_a_version_that_cannot_run_never_goes_live(registry, fault):
    card = registry.card("digits8")
    sound = registry.file(card, "model.onnx")
    graph = {"not onnx": b"junk", "another size": sound, "not numbers": nonsense(sound)}[fault]
    changes = {"model": "mine", "side": 28 if fault == "another size" else 8, "files": {"model.onnx": digest(graph)}}
    registry.publish(card.model_copy(update=changes), {"model.onnx": graph})

    with pytest.raises(CorruptVersion, match="cannot run"):
        registry.promote("mine", card.version, force=True)
    assert registry.pointer("mine") is None


def test_a_name_that_was_deleted_starts_afresh_in_every_process(home, registry, versions):
    registry.promote("mine", versions[0])
    other = registry_at(home)
    stale = other.pointer("mine")

    registry.delete_model("mine", defaults=())
    assert "mine" not in other.names()
    again = copy_version(registry, "digits28", "mine")
    with pytest.raises(Conflict, match="came first"):
        other.replace("mine", stale, again, force=True)
    registry.promote("mine", again)

    assert other.live("mine") == registry_at(home).live("mine") == again
    with pytest.raises(Conflict, match="came first"):
        other.replace("mine", None, again)
    with pytest.raises(Conflict, match="No earlier version"):
        other.rollback("mine")


def test_the_shipped_models_stay_small():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.rglob("*")) < 25e6
