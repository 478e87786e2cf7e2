"""The parent's side: start a child, call it within a time limit, and clear it away."""

import os
import pickle
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Self, TypeVar

from msgspec import msgpack

from numerant import limits
from numerant.processes import messages, system

Result = TypeVar("Result")

CLOSING_SECONDS = 5  # for a child to tidy up


class Crashed(Exception):
    """The child gave no answer. It is gone, with whatever it started."""

    def __init__(self, cause: str, exit_code: int | None = None) -> None:
        super().__init__(cause)
        self.exit_code = exit_code  # if it ended by itself; a signal's number is negative


class OutOfTime(Crashed):
    """The call took too long."""


class Child:
    """A process that runs `set_up(*arguments)` once, and hands each call to the handler that this returns.

    It starts when it is first needed, and again after a crash. It ignores Ctrl-C, and ends when this object is closed
    or dropped, or this process dies. A handler's `close` method then runs first, from another thread, unless the
    object was dropped. One thread may call at a time; any may close.
    """

    def __init__(
        self,
        set_up: Callable[..., Callable[..., object]],
        *arguments: object,
        environment: Mapping[str, str] = os.environ,
        reply_bytes: int = 256 * limits.MEGABYTE,
    ) -> None:
        self._set_up, self._arguments = set_up, arguments
        self._environment, self._reply_bytes = environment, reply_bytes
        self._process: _Process | None = None
        self._closed, self._starting = False, threading.Lock()

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.running

    def start(self, seconds: float | None = None) -> None:
        """Unless it is running. It fails as a call does."""
        self._started(seconds)

    def call(self, *arguments: object, returns: type[Result], seconds: float | None = None) -> Result:
        """The handler's result, checked against `returns`: any type that msgspec can decode, or that holds arrays.

        A NumerantError is raised again here. Any other exception, and any death, is `Crashed`.
        """
        result: Result = self._started(seconds).exchange(arguments, returns, seconds)
        return result

    def close(self) -> None:
        """For good. A call that is under way raises `Crashed`."""
        with self._starting:
            self._closed = True
        if self._process:
            self._process.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def _started(self, seconds: float | None) -> "_Process":
        with self._starting:
            if self._closed:
                raise Crashed("it was closed")
            if self._process and self._process.running:
                return self._process
            process = self._process = _Process(self._set_up.__module__, self._environment, self._reply_bytes)
        try:
            process.exchange((self._set_up, *self._arguments), None, seconds)
        except BaseException:
            process.clear_away()
            raise
        return process


class _Process:
    def __init__(self, title: str, environment: Mapping[str, str], reply_bytes: int) -> None:
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-m", "numerant.processes", title],  # the title is only for `ps`
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**environment, "PYTHONPATH": os.pathsep.join(sys.path)},
            process_group=0,
        )
        self._parent, self._reply_bytes = os.getpid(), reply_bytes
        self.clear_away = weakref.finalize(self, _clear_away, self._popen, self._parent)

    @property
    def running(self) -> bool:
        """A forked process has the pipes too, but they are not its to use."""
        if os.getpid() != self._parent or self._popen.poll() is not None:
            self.clear_away()
        return self.clear_away.alive

    def exchange(self, arguments: tuple[object, ...], returns: Any, seconds: float | None) -> Any:
        popen, request = self._popen, pickle.dumps(arguments)
        assert popen.stdin and popen.stdout
        with self._killed_after(seconds) as overdue:
            try:
                messages.send(popen.stdin, request)
                reply = msgpack.decode(messages.receive(popen.stdout, self._reply_bytes), type=messages.Reply)
                result = None if reply.error or reply.crash else messages.decode_result(reply.result, returns)
            except BaseException as error:  # the conversation is out of step, whatever broke it off
                self.clear_away()
                if overdue.is_set():
                    raise OutOfTime(f"it took over {seconds:g} seconds") from None
                if isinstance(error, EOFError | OSError):
                    code = popen.wait()
                    raise Crashed(f"signal {-code}" if code < 0 else f"exit code {code}", code) from None
                if isinstance(error, Exception):
                    raise Crashed(f"a reply that makes no sense: {error}") from None
                raise
        if reply.crash:
            self.close()
            raise Crashed(reply.crash)
        if reply.error:
            raise reply.error.as_error()
        return result

    def close(self) -> None:
        if self.running:
            assert self._popen.stdin
            with self._killed_after(CLOSING_SECONDS):
                with suppress(OSError):
                    self._popen.stdin.close()
                self._popen.wait()
        self.clear_away()

    @contextmanager
    def _killed_after(self, seconds: float | None) -> Iterator[threading.Event]:
        overdue = threading.Event()

        def kill() -> None:
            overdue.set()
            self.clear_away()

        timer = threading.Timer(seconds or 0, kill)
        timer.daemon = True
        if seconds is not None:
            timer.start()
        try:
            yield overdue
        finally:
            timer.cancel()


def _clear_away(popen: "subprocess.Popen[bytes]", parent: int) -> None:
    if os.getpid() == parent:
        system.kill_group(popen.pid)
        popen.kill()
        with suppress(OSError), popen:  # which closes the pipes
            pass
        popen.wait()
