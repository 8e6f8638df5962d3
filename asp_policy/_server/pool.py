"""Shares tasks among worker processes, so that a slow one holds up no other.

A task that has run for `_PATIENCE` is slow, and another worker is started in its place. Once `max_slow` run,
a further one that is in the way is stopped, and starts again when one of those has finished.
"""

from __future__ import annotations

import asyncio
import multiprocessing
import os
import socket
import sys
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from time import monotonic
from typing import Any, cast

from asp_policy._base.errors import Diagnostic, LimitError, PolicyError, error
from asp_policy._base.limits import Budget
from asp_policy._base.processes import framed, kill_worker, take_messages
from asp_policy._server.metrics import Metrics
from asp_policy._server.queries import ServerSettings
from asp_policy._server.worker import DEADLINE, DONE, work

# Imported once, by the process that forks the workers, so that a new one is ready in milliseconds.
_PRELOADED = [
    "asp_policy._cli",
    "asp_policy._server.worker",
    "asp_policy._queries.check",
    "asp_policy._queries.decide",
    "asp_policy._queries.solve",
    "asp_policy._queries.why",
    "asp_policy._reason.compiled",
    "asp_policy._reason.entry",
    "clingo",
    "lark",
    "z3",
]

_TICK = 0.05
_PATIENCE = 0.25
_WORK, _LONGEST_PATIENCE = 0.1, 2.0  # seconds of the CPU, or else of the clock, that no quick task takes
_GRACE = 1.0  # for a query to stop by itself, and say what it has found
_SHORTEST_WAIT = 10.0  # before a task that has found no worker is refused
_RESTART_DELAY = 0.5  # after a worker that could not start


@cache
def _context() -> Any:
    if sys.platform == "win32":
        return multiprocessing.get_context("spawn")
    # The fork server is started with `-c`, and would otherwise import from the current folder.
    os.environ.update(PYTHONSAFEPATH="1", PYTHONPATH=os.pathsep.join(filter(None, sys.path)))
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED)
    return context


class Process(asyncio.Protocol):
    """The server's end of a worker.

    `heard` is called with what the worker says, and `ended` once it dies, unless it is killed from here.
    """

    def __init__(self, heard: Callable[[Process, int, Any], None], ended: Callable[[Process], None]) -> None:
        self.holds: dict[str, bytes] = {}  # by a policy's name, the pickled model that it was last sent
        self._heard, self._ended = heard, ended
        self._child: Any = None
        self._transport: asyncio.Transport | None = None
        self._buffer = bytearray()
        self._killed = False

    async def start(self, settings: ServerSettings, may_wait: bool) -> None:
        try:
            ours, theirs = socket.socketpair()
            with theirs:
                self._child = _context().Process(target=work, args=(theirs, settings, may_wait))
                self._child.daemon = True
                await asyncio.to_thread(self._child.start)
            await asyncio.get_running_loop().create_connection(lambda: self, sock=ours)
        except (OSError, EOFError):
            self.connection_lost(None)

    def send(self, message: object) -> None:
        assert self._transport is not None
        if not self._transport.is_closing():  # or `ended` is about to be called
            self._transport.write(framed(message))

    def cpu_seconds(self) -> float:
        """Used so far, or 0 where the system does not tell."""
        try:
            with open(f"/proc/{self._child.pid}/stat", "rb") as status:
                user, system = status.read().rpartition(b")")[2].split()[11:13]
        except (OSError, ValueError):
            return 0.0
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def kill(self) -> None:
        if not self._killed and self._child is not None and self._child.pid:
            kill_worker(self._child.pid)
        self._killed = True
        if self._transport is not None:
            self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        if self._killed:
            self._transport.abort()

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        for kind, value in take_messages(self._buffer):
            if self._killed:
                return
            self._heard(self, kind, value)

    def connection_lost(self, exc: Exception | None) -> None:
        if not self._killed:
            self.kill()
            self._ended(self)


class Killed(LimitError):
    """The task's worker was killed, at its deadline or as the server stopped."""


@dataclass(slots=True, eq=False)
class _Task:
    method: str
    name: str | None
    pickled: bytes | None
    argument: object
    is_gone: Callable[[], bool]  # its client
    result: asyncio.Future[Any]
    since: float  # when it began to wait, or to run
    seconds: float = 0.0
    allowance: float = _GRACE
    cpu_before: float | None = None  # its worker's, soon after it began
    slow: bool = False
    retried: bool = False


@dataclass(slots=True, eq=False)
class Pool:
    """`quick` workers are always kept for tasks that are not slow. With none, each task gets a slow one."""

    settings: ServerSettings
    metrics: Metrics
    quick: int
    max_slow: int
    seconds: float  # the limit on one task
    may_wait: bool = False  # for a model
    idle_seconds: float = 10.0  # after which a worker beyond the quick ones ends
    _starting: set[Process] = field(default_factory=set)
    _idle: dict[Process, float] = field(default_factory=dict)
    _busy: dict[Process, _Task] = field(default_factory=dict)
    _waiting: deque[_Task] = field(default_factory=deque)
    _waiting_slow: deque[_Task] = field(default_factory=deque)
    _reserved: dict[_Task, Process] = field(default_factory=dict)  # those that wait for one worker
    _retries: list[_Task] = field(default_factory=list)
    _launches: set[asyncio.Task[None]] = field(default_factory=set)
    _timer: asyncio.TimerHandle | None = None
    _slow: int = 0  # of the busy
    _newest_first: bool = False
    _start_after: float = 0.0
    _closed: bool = False

    @property
    def size(self) -> int:
        return len(self._idle) + len(self._busy)

    @property
    def tasks(self) -> int:
        return len(self._busy) + len(self._waiting) + len(self._waiting_slow) + len(self._retries)

    async def start(self) -> None:
        self._tick()
        while self._starting:
            await asyncio.sleep(0.01)
        if self.size < self.quick:
            raise error("worker", "a worker process cannot be started")

    def run(
        self,
        method: str,
        name: str | None,
        pickled: bytes | None,
        argument: object,
        is_gone: Callable[[], bool] = lambda: False,
    ) -> asyncio.Future[Any]:
        """The worker is sent `pickled`, the model of the policy `name`, unless it holds just that."""
        if self._closed:
            raise _stopping()
        if self.tasks >= self.settings.max_requests:
            message = f"the server has {self.settings.max_requests} requests under way, which is its limit"
            raise error("overloaded", message, advice="try again shortly")
        result = asyncio.get_running_loop().create_future()
        task = _Task(method, name, pickled, argument, is_gone, result, monotonic(), slow=not self.quick)
        (self._waiting_slow if task.slow else self._waiting).append(task)
        self._assign()
        if self._timer is None:
            self._tick()
        return result

    async def on_each(self, method: str, name: str, argument: object, together: bool) -> None:
        """Has each present worker that is not slow run a task, and ignores what comes of it.

        Unless they run it `together`, half of them go on answering meanwhile.
        """
        workers = [*self._idle, *(process for process, task in self._busy.items() if not task.slow)]
        for group in [workers] if together else [workers[::2], workers[1::2]]:
            await asyncio.gather(*(self._on(process, method, name, argument) for process in group))

    async def _on(self, process: Process, method: str, name: str, argument: object) -> None:
        result = asyncio.get_running_loop().create_future()
        task = _Task(method, name, None, argument, lambda: False, result, monotonic(), retried=True)
        self._reserved[task] = process
        try:
            self._assign()
            if self._timer is None:
                self._tick()
            while not result.done() and (process in self._idle or process in self._busy):
                await asyncio.wait([result], timeout=_TICK)
        finally:
            self._reserved.pop(task, None)
            if not result.cancel():
                result.exception()

    def close(self) -> None:
        self._closed = True
        for task in self._busy.values():
            _fail(task, Killed(Diagnostic("limit", "the server is stopping")))
        for task in *self._waiting, *self._waiting_slow, *self._retries:
            _fail(task, _stopping())
        for process in *self._starting, *self._idle, *self._busy:
            process.kill()
        for held in self._starting, self._idle, self._busy, self._waiting, self._waiting_slow, self._retries:
            held.clear()

    def _assign(self) -> None:
        for reserved, process in list(self._reserved.items()):
            if process in self._idle:
                del self._reserved[reserved], self._idle[process]
                self._begin(process, reserved)
        while self._idle and (task := self._next()):
            if not task.result.done():
                self._begin(self._idle.popitem()[0], task)

    def _begin(self, process: Process, task: _Task) -> None:
        self._busy[process] = task
        self._slow += task.slow
        task.since, task.seconds, task.allowance = monotonic(), self.seconds, _GRACE
        task.cpu_before = pickled = None
        if task.name is not None and task.pickled and process.holds.get(task.name) is not task.pickled:
            pickled = process.holds[task.name] = task.pickled
            task.allowance += len(pickled) / 200_000  # for loading it, at a low rate in bytes a second
        process.send((task.method, task.name, pickled, task.argument))

    def _next(self) -> _Task | None:
        if self._waiting_slow and self._slow < self.max_slow:
            return self._waiting_slow.popleft()
        if not self._waiting:
            return None
        # While some are slow, so may all those ahead be. Taking from both ends starves neither.
        self._newest_first = self._slow > 0 and not self._newest_first
        return self._waiting.pop() if self._newest_first else self._waiting.popleft()

    def _heard(self, process: Process, kind: int, value: Any) -> None:
        if kind == DEADLINE:
            self._busy[process].seconds = value
            return
        if kind == DONE:
            task = self._release(process)
            if not task.result.done():
                task.result.set_result(value)
        else:
            self._starting.remove(process)
        self._idle[process] = monotonic()
        self._assign()

    def _ended(self, process: Process) -> None:
        self.metrics.workers_lost.labels("died").inc()
        self._idle.pop(process, None)
        if process in self._starting:
            self._starting.remove(process)
            self._start_after = monotonic() + _RESTART_DELAY
        elif process in self._busy:
            task = self._release(process)
            if task.retried:
                message = "two workers died with this request, perhaps for lack of memory"
                _fail(task, error("worker", message))
            else:
                task.retried = True
                self._retries.append(task)
        self._tick_later()  # not now: others may have died with it, and not have been noticed

    def _release(self, process: Process) -> _Task:
        task = self._busy.pop(process)
        self._slow -= task.slow
        return task

    def _tick_later(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(_TICK, self._tick)

    def _tick(self) -> None:
        self._timer = None
        if self._closed:
            return
        now = monotonic()
        while self._retries:
            task = self._retries.pop()
            task.since = now
            (self._waiting_slow if task.slow else self._waiting).appendleft(task)
        self._drop_the_abandoned(now)
        self._watch_the_running(now)
        self._refuse_the_overdue(now)
        self._assign()
        self._resize(now)
        if self.tasks or self.size != self.quick:
            self._tick_later()

    def _drop_the_abandoned(self, now: float) -> None:
        """A client that gives up and asks again would otherwise fill every place with its old queries."""
        for process, task in list(self._busy.items()):
            if now > task.since + _PATIENCE and task.is_gone():
                self._stop(process, "abandoned")
                _fail(task, _abandoned())
        for queue in self._waiting, self._waiting_slow:
            for task in [task for task in queue if task.is_gone()]:
                queue.remove(task)
                _fail(task, _abandoned())

    def _watch_the_running(self, now: float) -> None:
        for process, task in list(self._busy.items()):
            if task.cpu_before is None and self._slow:
                task.cpu_before = process.cpu_seconds()
            if now > task.since + task.seconds + task.allowance:
                self._stop(process, "deadline")
                _fail(task, Killed(*Budget(task.seconds).out_of_time().diagnostics))
            elif task.slow or now < task.since + _PATIENCE:
                continue
            elif self._slow < self.max_slow:
                task.slow = True
                self._slow += 1
            elif self._waiting and not self._starting and _surely_slow(task, process, now):
                self._stop(process, "postponed")
                task.slow, task.since = True, now
                self._waiting_slow.append(task)

    def _stop(self, process: Process, cause: str) -> None:
        self._release(process)
        process.kill()
        self.metrics.workers_lost.labels(cause).inc()

    def _refuse_the_overdue(self, now: float) -> None:
        longest = max(self.seconds, _SHORTEST_WAIT)
        for queue in self._waiting, self._waiting_slow:
            while queue and now > queue[0].since + longest:
                message = f"no worker became free within {longest:g} s"
                _fail(queue.popleft(), error("overloaded", message, advice="try again shortly"))

    def _resize(self, now: float) -> None:
        needed = self.quick + min(self.max_slow, self._slow + len(self._waiting_slow))
        for process, since in list(self._idle.items()):
            if self.size > needed and now > since + self.idle_seconds:
                del self._idle[process]
                process.kill()
        if not (self._waiting or self._waiting_slow or self._slow >= self.size):
            needed = self.quick  # a worker that is not slow is left, and nobody waits for it
        for _ in range(needed - self.size - len(self._starting) if now >= self._start_after else 0):
            process = Process(self._heard, self._ended)
            self._starting.add(process)
            launch = asyncio.create_task(process.start(self.settings, self.may_wait))
            self._launches.add(launch)
            launch.add_done_callback(self._launches.discard)


def _surely_slow(task: _Task, process: Process, now: float) -> bool:
    """Beside many slow tasks, a quick one takes long by the clock too."""
    worked = task.cpu_before is not None and process.cpu_seconds() > task.cpu_before + _WORK
    return worked or now > task.since + _LONGEST_PATIENCE


def _fail(task: _Task, problem: PolicyError) -> None:
    if not task.result.done():
        task.result.set_exception(problem)


def _abandoned() -> PolicyError:
    return error("bad-request", "the connection closed before the answer")


def _stopping() -> PolicyError:
    return error("stopping", "the server is stopping")
