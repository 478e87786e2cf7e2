"""A store that loses replies, is slow or is wrongly set up; and who may read the home."""

import stat
import time

import pytest

from helpers import copy_version, registry_at
from numerant.errors import Conflict, Unavailable
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry
from numerant.settings import Settings


@pytest.fixture
def bucket(s3, home):
    return Storage(Settings(home=home, storage_url="s3://numerant/test"))


def creates(times, status, *, stored):
    """The next creates are answered with `status`."""
    left = [status] * times

    def fault(request, forward):
        if left and "If-None-Match" in request.headers:
            if stored:
                forward()
            return left.pop()
        return None

    return fault


@pytest.mark.parametrize(("times", "status", "stored"), [(1, 500, True), (9, 503, True), (2, 409, False)])
def test_a_create_tells_the_truth_whatever_became_of_the_reply(s3, bucket, times, status, stored):
    s3.fault = creates(times, status, stored=stored)
    assert bucket.create("key", b"mine")

    s3.fault = creates(1, status, stored=stored)
    assert not bucket.create("key", b"a rival's")
    assert bucket.read("key") == b"mine"


def test_a_lost_reply_does_not_fail_a_rollback_and_equal_rivals_have_one_winner(s3, bucket, registry):
    shared, card = Registry(bucket), registry.card("digits8")
    shared.publish(card, {name: registry.file(card, name) for name in card.files})
    shared.promote("digits8", card.version)
    seen, newer = shared.pointer("digits8"), copy_version(shared, "digits8", "digits8")
    shared.replace("digits8", seen, newer)
    with pytest.raises(Conflict):
        shared.replace("digits8", seen, newer)

    s3.fault = creates(1, 500, stored=True)
    shared.rollback("digits8")
    assert shared.live("digits8") == card.version

    s3.fault = creates(99, 409, stored=False)
    with pytest.raises(Unavailable):
        copy_version(shared, "digits8", "never-stored")


def test_a_slow_write_is_waited_for(s3, bucket):
    s3.fault = lambda request, forward: time.sleep(5.5 * (request.command == "PUT"))

    bucket.write("key", b"slow")

    assert bucket.read("key") == b"slow"


def test_a_missing_bucket_and_a_store_without_conditional_writes_are_refused_at_start(s3, bucket, home):
    with pytest.raises(Unavailable, match="does not exist"):
        Registry(Storage(Settings(home=home, storage_url="s3://mistyped"))).install_shipped()
    bucket.verify()

    s3.fault = lambda request, forward: request.headers.__delitem__("If-None-Match")
    with pytest.raises(Unavailable, match="conditional writes"):
        Registry(bucket).install_shipped()


def test_only_the_log_names_the_endpoint(s3, bucket, caplog):
    s3.fault = lambda request, forward: 418

    with pytest.raises(Unavailable) as failure:
        bucket.read("key")

    assert failure.value.code == "unavailable"
    assert "127.0.0.1" not in str(failure.value)
    assert s3.url in caplog.text


def open_to_others(path):
    return bool(stat.S_IMODE(path.stat().st_mode) & 0o077)


def test_a_home_is_private_and_a_folder_that_holds_other_things_is_left_as_it_is(tmp_path):
    new, old, mixed = (tmp_path / name for name in ("new", "old", "mixed"))
    for folder in (old, old / "store", mixed, mixed / "store", mixed / "holiday"):
        folder.mkdir()
        folder.chmod(0o755)

    for home in (new, old, mixed):
        registry_at(home)

    assert list(map(open_to_others, (new, old, mixed, mixed / "store"))) == [False, False, True, False]
