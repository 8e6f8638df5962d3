"""Shares tasks among worker processes, so that a slow one holds up no other.

A task that has run for `_PATIENCE` is slow, and another worker is started in its place. Once `max_slow` run,
a further one that is in the way is stopped, and starts again when one of those has finished.

No library's pool fits. In pebble's, a worker runs the caller's script again. In loky's, the death of one
worker fails the tasks of all the others.
"""

from __future__ import annotations

import asyncio
import gc
import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from math import inf
from time import monotonic
from typing import Any

from asp_policy._base.errors import Diagnostic, LimitError, PolicyError, error
from asp_policy._base.limits import Budget
from asp_policy._base.processes import DEADLINE, FAILED, Call, Child, framed, receive, serve, take_messages

_TICK = 0.05
_PATIENCE = 0.25
_WORK, _LONGEST_PATIENCE = 0.1, 2.0  # seconds of the CPU, or else of the clock, that no quick task takes
_GRACE = 1.0  # for a query to stop by itself, and say what it has found
_SHORTEST_WAIT = 10.0  # before a task that has found no worker is refused
_RESTART_DELAY = 0.5  # after a worker that could not start
_MOST_FAILED_STARTS = 3  # in a row, before the tasks that wait are refused
_ABANDONED = "the connection closed before the answer"


class _Worker:
    """The pool's end of a worker process. It calls `heard` with each message, and with None as it dies."""

    send: Callable[..., None]  # a framed message
    launch: asyncio.Task[None]  # the event loop does not keep it alive

    def __init__(self, heard: Callable[[_Worker, tuple[int, Any] | None], None]) -> None:
        self.holds: dict[str, bytes] = {}  # what it was last sent under each name
        self.backlog: deque[_Task] = deque()  # for this worker alone, before any other task
        self._heard = heard
        self._child: Any = None
        self._killed = False

    def kill(self) -> None:
        self._killed = True
        while self.backlog:
            _finish(self.backlog.pop(), None)

    def cpu_seconds(self) -> float:
        """Used so far, or 0 where the system does not tell."""
        try:
            with open(f"/proc/{self._child.pid}/stat", "rb") as status:
                user, system = status.read().rpartition(b")")[2].split()[11:13]
        except (OSError, ValueError):
            return 0.0
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def _report(self, message: tuple[int, Any] | None) -> None:
        if not self._killed:
            self._heard(self, message)


class _Spawned(_Worker):
    """Safe to start from any program. A thread waits for each answer."""

    async def start(self, pool: Pool, message: bytes) -> None:
        self._thread = ThreadPoolExecutor(1, "asppolicy-pool")
        try:
            if not self._killed:
                self._child = Child(pool.handler[0].__module__)
                self.send(message)
        except OSError:
            self._report(None)

    def send(self, message: bytes) -> None:
        answer = asyncio.wrap_future(self._thread.submit(self._child.ask, message))
        answer.add_done_callback(lambda _: self._report(None if answer.exception() else answer.result()))

    def kill(self) -> None:
        super().kill()
        if self._child is not None:
            self._child.kill()
            self._thread.shutdown()


class _Forked(_Worker, asyncio.Protocol):
    """Ready in milliseconds, since the process that forks it has imported what it needs."""

    _transport: asyncio.Transport | None = None

    async def start(self, pool: Pool, message: bytes) -> None:
        self._buffer = bytearray()
        try:
            ours, theirs = socket.socketpair()
            with theirs:
                self._child = _context(pool.preload).Process(
                    target=_serve_socket, args=(theirs,), daemon=True
                )
                await asyncio.to_thread(self._child.start)
            self._transport, _ = await asyncio.get_running_loop().create_connection(lambda: self, sock=ours)
            return self._transport.abort() if self._killed else self.send(message)
        except (OSError, EOFError):
            self._report(None)

    def send(self, message: bytes) -> None:
        assert self._transport is not None
        if not self._transport.is_closing():  # or its death is about to be reported
            self._transport.write(message)

    def kill(self) -> None:
        if not self._killed and self._child is not None and self._child.pid:
            self._child.kill()
        super().kill()
        if self._transport is not None:
            self._transport.abort()

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        for message in take_messages(self._buffer):
            self._report(message)

    def connection_lost(self, exc: Exception | None) -> None:
        self._report(None)


@cache
def _context(preload: tuple[str, ...]) -> Any:
    if sys.platform == "win32":
        return multiprocessing.get_context("spawn")
    # The fork server is started with `-c`, and would otherwise import from the current folder.
    os.environ.update(PYTHONSAFEPATH="1", PYTHONPATH=os.pathsep.join(filter(None, sys.path)))
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, *preload])
    return context


def _serve_socket(connection: socket.socket) -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    else:
        os.setsid()  # Ctrl-C reaches the parent alone, which lets the workers finish
    if sys.platform == "linux":
        import fcntl

        # The kernel kills the worker as this pipe closes, even if native code keeps the thread below waiting.
        with suppress(OSError):
            fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, os.getpid())
            fcntl.fcntl(parent.sentinel, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)

    def follow() -> None:
        parent.join()
        os._exit(0)

    threading.Thread(target=follow, daemon=True).start()
    gc.freeze()  # so that collections leave alone the pages that workers share
    connection.setblocking(True)
    messages = connection.makefile("rb")
    serve(lambda: receive(messages), connection.makefile("wb"))


class Killed(LimitError):
    """The task's worker was killed, at its deadline or as the pool closed."""


class Died(PolicyError):
    """The task was tried twice, and its worker died each time."""


@dataclass(slots=True, eq=False)
class _Task:
    call: Call
    held: tuple[str, bytes] | None = None
    is_gone: Callable[[], bool] = lambda: False  # its client
    slow: bool = False
    pinned: bool = False  # to one worker, with whose death it is done
    result: asyncio.Future[Any] = field(default_factory=asyncio.Future)
    since: float = field(default_factory=monotonic)  # when it began to wait, or to run
    seconds: float = 0.0
    allowance: float = _GRACE
    cpu_before: float | None = None  # its worker's, soon after it began
    retried: bool = False


@dataclass(slots=True, eq=False)
class Pool:
    """`quick` workers are always kept for tasks that are not slow. With none, each task gets a slow one.

    Use it from one event loop. A worker whose handler raises is replaced, since its state is then in doubt.
    """

    handler: Call  # its class, and then its arguments
    quick: int
    max_slow: int
    seconds: float = inf  # the limit on one task
    idle_seconds: float = 10.0  # after which a worker beyond the quick ones ends
    replay: Callable[[], Iterable[Call]] = tuple  # what brings a new worker up to date with every broadcast
    preload: tuple[str, ...] = ()  # modules. With any, workers are forked, which only our own commands may do
    lost: Callable[[str], object] = lambda cause: None  # is told why each worker was lost
    _starting: set[_Worker] = field(default_factory=set)
    _idle: dict[_Worker, float] = field(default_factory=dict)
    _busy: dict[_Worker, _Task] = field(default_factory=dict)
    _waiting: deque[_Task] = field(default_factory=deque)
    _waiting_slow: deque[_Task] = field(default_factory=deque)
    _retries: list[_Task] = field(default_factory=list)
    _timer: asyncio.TimerHandle | None = None
    _slow: int = 0  # of the busy
    _newest_first: bool = False
    _start_after: float = 0.0
    _failed_starts: int = 0
    _closed: str | None = None  # why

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
            raise _cannot_start()

    def run(
        self, call: Call, held: tuple[str, bytes] | None = None, is_gone: Callable[[], bool] = lambda: False
    ) -> asyncio.Future[Any]:
        """`held` is a name and data for the handler's `hold`, sent unless the worker holds just that."""
        if self._closed:
            raise error("stopping", self._closed)
        task = _Task(call, held, is_gone, slow=not self.quick)
        (self._waiting_slow if task.slow else self._waiting).append(task)
        self._wake()
        return task.result

    def broadcast(self, call: Call) -> asyncio.Future[Any]:
        """Has every worker make a call before its next task, and is done when each has made it or is gone.

        Change what `replay` gives with no `await` in between, and each worker sees each change exactly once.
        """
        return self._on([*self._starting, *self._idle, *self._busy], call)

    async def warm(self, call: Call) -> None:
        """Broadcasts a call that only saves time: to half of the workers at once, and to no slow one."""
        workers = [*self._idle, *(worker for worker, task in self._busy.items() if not task.slow)]
        for half in workers[::2], workers[1::2]:
            await self._on([worker for worker in half if worker in self._idle or worker in self._busy], call)

    def close(self, why: str) -> None:
        self._closed = why
        for task in self._busy.values():
            _finish(task, Killed(Diagnostic("limit", why)))
        for task in *self._waiting, *self._waiting_slow, *self._retries:
            _finish(task, error("stopping", why))
        for worker in *self._starting, *self._idle, *self._busy:
            worker.kill()
        for held in self._starting, self._idle, self._busy, self._waiting, self._waiting_slow, self._retries:
            held.clear()

    def _on(self, workers: list[_Worker], call: Call) -> asyncio.Future[Any]:
        tasks = {worker: _Task(call, pinned=True) for worker in workers}
        for worker, task in tasks.items():
            worker.backlog.append(task)
            if worker in self._idle:
                del self._idle[worker]
                self._begin(worker, worker.backlog.popleft())
        self._wake()
        return asyncio.gather(*(task.result for task in tasks.values()), return_exceptions=True)

    def _wake(self) -> None:
        self._assign()
        if self._timer is None:
            self._tick()

    def _assign(self) -> None:
        while self._idle and (task := self._next()):
            if not task.result.done():
                self._begin(self._idle.popitem()[0], task)

    def _begin(self, worker: _Worker, task: _Task) -> None:
        self._busy[worker] = task
        self._slow += task.slow
        task.since, task.seconds, task.allowance, task.cpu_before = monotonic(), self.seconds, _GRACE, None
        calls = [task.call]
        if task.held and worker.holds.get(task.held[0]) is not task.held[1]:
            worker.holds[task.held[0]] = task.held[1]
            task.allowance += len(task.held[1]) / 200_000  # for loading it, at a low rate in bytes a second
            calls.insert(0, ("hold", *task.held))
        worker.send(framed(calls))

    def _next(self) -> _Task | None:
        if self._waiting_slow and self._slow < self.max_slow:
            return self._waiting_slow.popleft()
        if not self._waiting:
            return None
        # While some are slow, so may all those ahead be. Taking from both ends starves neither.
        self._newest_first = self._slow > 0 and not self._newest_first
        return self._waiting.pop() if self._newest_first else self._waiting.popleft()

    def _heard(self, worker: _Worker, message: tuple[int, Any] | None) -> None:
        if message is None or message[0] == FAILED:
            return self._ended(worker, message[1] if message else None)
        if message[0] == DEADLINE:
            self._busy[worker].seconds = message[1]
            return
        if worker in self._busy:
            _finish(self._release(worker), message[1])
        else:
            self._starting.remove(worker)
            self._failed_starts = 0
        if worker.backlog:
            return self._begin(worker, worker.backlog.popleft())
        self._idle[worker] = monotonic()
        self._assign()

    def _ended(self, worker: _Worker, problem: PolicyError | None) -> None:
        worker.kill()
        self.lost("died")
        self._idle.pop(worker, None)
        if worker in self._starting:
            self._starting.remove(worker)
            self._start_after = monotonic() + _RESTART_DELAY
            self._failed_starts += 1
            for queue in self._waiting, self._waiting_slow:
                while queue and not self.size and self._failed_starts >= _MOST_FAILED_STARTS:
                    _finish(queue.pop(), problem or _cannot_start())
        elif worker in self._busy:
            task = self._release(worker)
            if problem or task.retried or task.pinned:
                cause = "two workers died with this request, perhaps for lack of memory"
                _finish(task, problem or Died(Diagnostic("worker", cause)))
            else:
                task.retried = True
                self._retries.append(task)
        self._tick_later()  # not now: others may have died with it, and not have been noticed

    def _release(self, worker: _Worker) -> _Task:
        task = self._busy.pop(worker)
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
        for worker, task in list(self._busy.items()):
            if now > task.since + _PATIENCE and task.is_gone():
                self._stop(worker, "abandoned")
                _finish(task, error("bad-request", _ABANDONED))
        for queue in self._waiting, self._waiting_slow:
            for task in [task for task in queue if task.is_gone()]:
                queue.remove(task)
                _finish(task, error("bad-request", _ABANDONED))

    def _watch_the_running(self, now: float) -> None:
        for worker, task in list(self._busy.items()):
            if task.cpu_before is None and self._slow:
                task.cpu_before = worker.cpu_seconds()
            if now > task.since + task.seconds + task.allowance:
                self._stop(worker, "deadline")
                _finish(task, Killed(*Budget(task.seconds).out_of_time().diagnostics))
            elif task.slow or now < task.since + _PATIENCE:
                continue
            elif self._slow < self.max_slow:
                task.slow = True
                self._slow += 1
            elif self._waiting and not (self._starting or task.pinned) and _surely_slow(task, worker, now):
                self._stop(worker, "postponed")
                task.slow, task.since = True, now
                self._waiting_slow.append(task)

    def _stop(self, worker: _Worker, cause: str) -> None:
        self._release(worker)
        worker.kill()
        self.lost(cause)

    def _refuse_the_overdue(self, now: float) -> None:
        longest = max(self.seconds, _SHORTEST_WAIT)
        for queue in self._waiting, self._waiting_slow:
            while queue and now > queue[0].since + longest:
                message = f"no worker became free within {longest:g} s"
                _finish(queue.popleft(), error("overloaded", message, advice="try again shortly"))

    def _resize(self, now: float) -> None:
        needed = self.quick + min(self.max_slow, self._slow + len(self._waiting_slow))
        for worker, since in list(self._idle.items()):
            if self.size > needed and now > since + self.idle_seconds:
                del self._idle[worker]
                worker.kill()
        if not (self._waiting or self._waiting_slow or self._slow >= self.size):
            needed = self.quick  # a worker that is not slow is left, and nobody waits for it
        for _ in range(needed - self.size - len(self._starting) if now >= self._start_after else 0):
            worker = (_Forked if self.preload else _Spawned)(self._heard)
            self._starting.add(worker)
            worker.launch = asyncio.create_task(worker.start(self, framed([self.handler, *self.replay()])))


def _surely_slow(task: _Task, worker: _Worker, now: float) -> bool:
    """Beside many slow tasks, a quick one takes long by the clock too."""
    worked = task.cpu_before is not None and worker.cpu_seconds() > task.cpu_before + _WORK
    return worked or now > task.since + _LONGEST_PATIENCE


def _finish(task: _Task, outcome: object) -> None:
    if not task.result.done():
        if isinstance(outcome, PolicyError):
            task.result.set_exception(outcome)
        else:
            task.result.set_result(outcome)


def _cannot_start() -> PolicyError:
    return error(
        "worker",
        "a worker process cannot be started",
        advice="ask for fewer; a batch with one starts no process",
    )
