"""The supervisor of child processes."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import psutil
import pytest

from children import Obedient
from helpers import is_running, wait_for
from numerant.arrays import Picture
from numerant.errors import NotFound
from numerant.processes import Child, Crashed, OutOfTime
from numerant.registry.outages import StorageOutage


class Cut(NamedTuple):
    picture: Picture
    score: float


def family_of(child):
    return [psutil.Process(pid) for pid in child.call("spawn", returns=list[int])]


def test_one_process_is_set_up_once_and_outlasts_refusals_and_ctrl_c():
    with Child(Obedient, "Hello") as child:
        text, pid = child.call("greet", "Ada", returns=tuple[str, int])
        with pytest.raises(StorageOutage, match="It is down"):
            child.call("refuse", StorageOutage("It is down."), returns=str)
        os.kill(pid, signal.SIGINT)

        assert text == "Hello, Ada"
        assert child.call("greet", "Alan", returns=tuple[str, int]) == ("Hello, Alan", pid)
        assert child.call("read_stdin", returns=bytes, seconds=30) == b""  # a wait there hangs imports on Windows


def test_a_result_has_the_type_that_was_asked_for_with_its_arrays():
    picture = np.arange(6, dtype=np.uint8).reshape(2, 3).T
    with Child(Obedient) as child:
        cut = child.call("echo", (picture, np.float32(0.5)), returns=Cut)
        with pytest.raises(Crashed, match="Expected `int`"):
            child.call("echo", "seven", returns=int)

    assert (cut.picture.tolist(), cut.picture.dtype, cut.score) == ([[0, 3], [1, 4], [2, 5]], np.uint8, 0.5)


def test_a_refusal_to_set_up_reaches_the_caller():
    with Child(Obedient, None) as child:
        with pytest.raises(NotFound, match="no greeting"):
            child.call("echo", 1, returns=int)
        assert not child.running


@pytest.mark.parametrize(
    ("order", "seconds", "failure", "cause"),
    [
        ("exit", None, Crashed, "exit code 7"),
        ("divide", None, Crashed, "ZeroDivisionError"),
        ("hang", 0.1, OutOfTime, "0.1 seconds"),
    ],
)
def test_after_a_failure_the_whole_family_is_gone_and_the_next_call_works(order, seconds, failure, cause):
    with Child(Obedient) as child:
        family = family_of(child)
        with pytest.raises(failure, match=cause):
            child.call(order, returns=str, seconds=seconds)

        wait_for(lambda: not any(map(is_running, family)))
        assert child.call("echo", 1, returns=int) == 1


def test_what_a_child_sends_is_never_unpickled(tmp_path):
    with Child(Obedient) as child, pytest.raises(Crashed):
        child.call("send_pickle", tmp_path / "ran", returns=str)

    assert not (tmp_path / "ran").exists()


def test_a_reply_past_the_limit_is_not_read():
    with Child(Obedient, reply_bytes=1000) as child, pytest.raises(Crashed):
        child.call("echo", bytes(2000), returns=bytes)


def test_closing_ends_a_call_and_lets_the_child_tidy_up(tmp_path):
    child = Child(Obedient, "", tmp_path / "tidied")
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(child.call, "hang", tmp_path / "busy", returns=str)
        wait_for((tmp_path / "busy").exists)
        child.close()

    assert isinstance(call.exception(), Crashed)
    assert (tmp_path / "tidied").exists()
    with pytest.raises(Crashed, match="closed"):
        child.call("echo", 1, returns=int)


def test_a_busy_child_and_its_children_end_when_the_parent_is_killed(tmp_path):
    script = f"""
from pathlib import Path
from children import Obedient
from numerant.processes import Child
child = Child(Obedient)
child.call("spawn", returns=list)
child.call("hang", Path({str(tmp_path / "busy")!r}), returns=str)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    ) as parent:
        wait_for((tmp_path / "busy").exists)
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()

    assert len(family) == 2
    wait_for(lambda: not any(map(is_running, family)))
