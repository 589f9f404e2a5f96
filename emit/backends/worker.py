"""Runs a named back end in another process, so that a crash or a hang costs one case.

Compiled modules and buffers stay in that process. This side holds their numbers.
"""

import atexit
import itertools
import multiprocessing
import subprocess
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from emit.arrays.types import Array
from emit.backends import process, registry
from emit.backends.protocol import CRASHED, Backend, BackendError, guarded
from emit.errors import EmitError

# The search path goes as arguments, since PYTHONPATH would reach the tools that a back end starts.
_MAIN = f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as worker; worker.serve(int(sys.argv[1]))"
_TIME_TO_START = 120  # Loading its libraries is not counted against a back end's timeout.
_GLANCE = 0.5  # A child of the worker may hold its socket open, so a death is also looked for this often.


@dataclass(eq=False)
class _Handle:
    number: int
    owner: process.Child


@dataclass
class _Compiled:
    text: str  # To compile again if the process has died since.
    handle: _Handle
    seconds: float  # What compiling took, until the first run is charged with it.


class Worker:
    """The process of one back end, started when first needed and again after it dies."""

    def __init__(self, entry: registry.Entry, device: str) -> None:
        self._wanted = (entry.name, entry.plugin, device)
        self._released: deque[int] = deque()
        self.lock = threading.RLock()
        self.child: process.Child | None = None
        self.traits: dict[str, Any] = {}
        atexit.register(self.stop)

    def started(self) -> process.Child:
        with self.lock:
            if self.child and self.child.process.poll() is not None:
                self.stop()
            if not self.child:
                self._connection, theirs = multiprocessing.Pipe()
                with theirs:
                    words = [sys.executable, "-u", "-c", _MAIN, str(theirs.fileno()), *map(str, sys.path)]
                    self.child = process.Child(words, [theirs.fileno()])
                try:
                    self.traits = self.ask(("start", *self._wanted), _TIME_TO_START)
                except EmitError:
                    self.stop()
                    raise
            return self.child

    def stop(self) -> str:
        child, self.child = self.child, None
        if not child:
            return ""
        self._connection.close()
        return child.stop()

    def ask(self, request: tuple[Any, ...], timeout: float | None, spent: float = 0) -> Any:
        assert self.child
        child, deadline = self.child.process, time.monotonic() + (timeout or float("inf")) - spent
        released = [self._released.popleft() for _ in range(len(self._released))]
        try:
            self._connection.send((released, request))
            while not self._connection.poll(max(0, min(_GLANCE, deadline - time.monotonic()))):
                if child.poll() is not None:
                    raise EOFError
                if timeout and time.monotonic() >= deadline:
                    raise process.timed_out(timeout, self.stop())
            error, answer = self._connection.recv()
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):
                child.wait(5)
            output = self.stop()
            raise process.ended(child.returncode, output, CRASHED) from None
        except BaseException:
            self.stop()  # Interrupted: its next answer would be to this question.
            raise
        if isinstance(error, BackendError):
            raise BackendError(str(error), error.outcome, self.child.output() + error.output)
        if error:
            raise error
        return answer

    def handle(self, number: int) -> _Handle:
        assert self.child
        handle = _Handle(number, self.child)
        weakref.finalize(handle, self._released.append, number)
        return handle


class Isolated(Backend):
    """A worker's back end, under a timeout that a compilation shares with its first run."""

    def __init__(self, worker: Worker, timeout: float | None) -> None:
        self._worker, self._timeout = worker, timeout
        worker.started()
        vars(self).update(worker.traits)

    @property
    def output(self) -> str:  # type: ignore[override]
        with self._worker.lock:
            return self._worker.child.output() if self._worker.child else ""

    def compile(self, text: str) -> _Compiled:
        with self._worker.lock:
            self._worker.started().forget_output()
            start = time.monotonic()
            handle = self._worker.handle(self._worker.ask(("compile", text), self._timeout))
            return _Compiled(text, handle, time.monotonic() - start)

    def put(self, array: Array) -> _Handle:
        with self._worker.lock:
            self._worker.started()
            return self._worker.handle(self._worker.ask(("put", array), self._timeout))

    def run(self, compiled: _Compiled, buffers: Sequence[_Handle]) -> list[_Handle]:
        with self._worker.lock:
            numbers, child = [self._number(buffer) for buffer in buffers], self._worker.started()
            if compiled.handle.owner is not child:
                vars(compiled).update(vars(self.compile(compiled.text)))
            spent, compiled.seconds = compiled.seconds, 0
            if not spent:
                child.forget_output()
            results = self._worker.ask(("run", compiled.handle.number, numbers), self._timeout, spent)
            return [self._worker.handle(number) for number in results]

    def get(self, buffer: _Handle) -> Any:
        with self._worker.lock:
            return self._worker.ask(("get", self._number(buffer)), self._timeout)

    def _number(self, buffer: _Handle) -> int:
        if buffer.owner is not self._worker.child:
            raise BackendError("a buffer was lost when its process ended; put the inputs again", CRASHED)
        return buffer.number


class _Server:
    """The other side. Each method answers the request of its name."""

    def __init__(self) -> None:
        self.held: dict[int, Any] = {}
        # From the clock, so that a number released late cannot mean something of a later process.
        self._numbers = itertools.count(time.monotonic_ns())

    def start(self, name: str, plugin: Any, device: str) -> dict[str, Any]:
        self._backend = registry.make(registry.find(name, plugin), device)
        return {trait: getattr(self._backend, trait) for trait in ("title", "version", "takes_dynamic_sizes")}

    def compile(self, text: str) -> int:
        return self._hold(self._backend.compile(text))

    def put(self, array: Array) -> int:
        return self._hold(self._backend.put(array))

    def run(self, compiled: int, buffers: list[int]) -> list[int]:
        results = self._backend.run(self.held[compiled], [self.held[number] for number in buffers])
        return [self._hold(result) for result in results]

    def get(self, buffer: int) -> Array:
        return np.asarray(self._backend.get(self.held[buffer]))

    def _hold(self, thing: Any) -> int:
        self.held[number := next(self._numbers)] = thing
        return number


def serve(descriptor: int) -> None:
    connection, server = Connection(descriptor), _Server()
    while True:  # Until the parent kills this process, or goes away and the read fails.
        released, (method, *arguments) = connection.recv()
        for number in released:
            server.held.pop(number, None)
        try:
            with guarded():
                connection.send((None, getattr(server, method)(*arguments)))
        except EmitError as error:
            connection.send((error, None))
