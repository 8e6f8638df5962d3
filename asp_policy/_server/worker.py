"""A worker process. It answers one query, or loads one policy, at a time, and ends when the server does."""

from __future__ import annotations

import gc
import multiprocessing
import os
import pickle
import signal
import socket
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from asp_policy import _signoff
from asp_policy._base.errors import Diagnostic, PolicyError, guarded
from asp_policy._base.limits import Budget
from asp_policy._base.processes import framed, kill_worker, receive
from asp_policy._model.loading import load_source, read_model
from asp_policy._model.model import Model
from asp_policy._policy import Policy, policy_of
from asp_policy._server.queries import NeedsModel, Queries, ServerSettings
from asp_policy._syntax.includes import survey

LOAD, PREPARE = "load", "prepare"  # the tasks that are no query
READY, DONE, DEADLINE = range(3)  # what a worker says, each with one value


def work(connection: socket.socket, settings: ServerSettings, may_wait: bool) -> None:
    _end_with_the_server()
    gc.freeze()  # so that collections leave alone the pages that workers share
    connection.setblocking(True)
    tasks = connection.makefile("rb")
    queries = Queries(settings, may_wait, lambda seconds: connection.sendall(framed((DEADLINE, seconds))))
    policies: dict[str, Policy] = {}
    prepared: dict[str, tuple[bytes, Policy]] = {}  # until the first query of that version
    with suppress(OSError, EOFError):
        connection.sendall(framed((READY, None)))
        while True:
            method, name, pickled, argument = receive(tasks)
            if pickled is not None:
                is_prepared = name in prepared and prepared[name][0] == pickled
                policies[name] = prepared.pop(name)[1] if is_prepared else _unpickled(pickled, settings)
            result: Any
            try:
                if method == LOAD:
                    result = attempt_load(argument, settings)
                elif method == PREPARE:
                    policy = _unpickled(argument, settings)
                    prepared[name] = argument, policy
                    result = _prepare(policy, settings)
                else:
                    result = tuple(queries.reply(method, None if name is None else policies[name], argument))
            except NeedsModel:
                result = None
            connection.sendall(framed((DONE, result)))
    os._exit(0)


def _unpickled(pickled: bytes, settings: ServerSettings) -> Policy:
    """It has loaded once before, and the server watches the clock."""
    return policy_of(pickle.loads(pickled), Budget(1e9, settings.memory_mb), settings.compiled)


def _prepare(policy: Policy, settings: ServerSettings) -> bool:
    """It stops well within a task's limit, at which the worker would be killed."""
    try:
        return policy.prepare(timeout=settings.timeout / 2)
    except PolicyError:  # a query will meet the same, and report it
        return False


def _end_with_the_server() -> None:
    server = multiprocessing.parent_process()
    assert server is not None
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    else:
        os.setsid()  # Ctrl-C reaches the server alone, which lets the workers finish
    if sys.platform == "linux":
        import fcntl

        # The kernel kills the group as this pipe closes, even if native code keeps the thread below waiting.
        with suppress(OSError):
            fcntl.fcntl(server.sentinel, fcntl.F_SETOWN, -os.getpid())
            fcntl.fcntl(server.sentinel, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(server.sentinel, fcntl.F_SETFL, os.O_ASYNC)

    def follow() -> None:
        server.join()
        kill_worker(os.getpid())

    threading.Thread(target=follow, daemon=True).start()


@dataclass(slots=True)
class Loaded:
    """A policy's model, or else its `problems`, with every file that it rests on."""

    paths: list[str]  # with those that are missing, since their arrival may mend the policy
    texts: dict[str, str] = field(default_factory=dict)  # of the policy's own files, by path
    pickled: bytes = b""
    problems: tuple[Diagnostic, ...] = ()


def attempt_load(path: str, settings: ServerSettings) -> Loaded:
    loaded = Loaded([path])
    try:
        _load(path, settings, loaded)
    except PolicyError as problem:
        loaded.problems = problem.diagnostics
    return loaded


@guarded
def _load(path: str, settings: ServerSettings, loaded: Loaded) -> None:
    with Budget(settings.timeout, settings.memory_mb) as budget:
        if settings.require_signoff:
            loaded.paths += _signoff_paths(path)
        source = load_source(path, budget)
        files = survey(source, budget, settings.loading.include_path)
        loaded.texts = files.texts
        loaded.paths += files.sought
        model = read_model(source, budget, settings.loading)
        if settings.require_signoff:
            _signoff.require_signoff(model)
        policy_of(model, budget, settings.compiled)
        loaded.pickled = pickle.dumps(model, pickle.HIGHEST_PROTOCOL)


def _signoff_paths(path: str) -> list[str]:
    paths = [_signoff.signoff_path(path), _signoff.questions_path(path)]
    with suppress(PolicyError):  # requiring it reports that
        signoff = _signoff.read_signoff(path)
        if signoff is not None and signoff.document is not None:
            paths.append(_signoff.located(path, signoff.document))
    return paths


def objection_to(model: Model) -> str | None:
    """Why the owner no longer stands by this version. A change to the files since is no objection."""
    with suppress(PolicyError):  # the reload reports a damaged record
        signoff = _signoff.read_signoff(model.file)
        if signoff is not None and signoff.policy_digest == model.digest:
            return _signoff.why_void(replace(signoff, document=None), model)
    return None
