"""The service apart from HTTP: the policies, the workers and the decision log."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from asp_policy._base.errors import Diagnostic, PolicyError, error, guarded, nearest, shorten
from asp_policy._base.pool import Killed, Pool
from asp_policy._base.processes import Call
from asp_policy._base.results import FORMAT
from asp_policy._data import require_declared
from asp_policy._log.api import DecisionLog
from asp_policy._log.entries import Decision, check_names
from asp_policy._model.model import Model, identity
from asp_policy._server.changes import Update, read_update
from asp_policy._server.metrics import Metrics
from asp_policy._server.queries import HttpError, HttpReply, ServerSettings, cut_short, encoded
from asp_policy._server.reloading import Renames, Served, Version
from asp_policy._server.worker import PRELOADED, Handler

_BUSY_SECONDS = 1.0  # that a change waits for a worker with a long query, which makes it before the next one


class Service:
    """`tell` gets what the operator should read."""

    def __init__(self, paths: Sequence[str], settings: ServerSettings, tell: Callable[[str], None]) -> None:
        self.settings, self.tell = settings, tell
        self.metrics = metrics = Metrics()
        self.policies: dict[str, Served] = {}
        self._renames = Renames()
        for path in paths:
            served = Served(path, settings, metrics, self._renames, tell)
            if (first := self.policies.setdefault(served.name, served)) is not served:
                message = f"`{first.path}` and `{path}` are both called `{served.name}`"
                raise error("usage", message, advice="give each a name of its own: `%@ policy NAME`")
        models = [served.version.model for served in self.policies.values()]
        require_declared(settings.data, models)
        self._recorder = (
            Recorder(settings.log, settings.redact, models, metrics, tell) if settings.log else None
        )
        timeout, slow = settings.timeout, settings.max_slow
        pool = partial(Pool, preload=PRELOADED, lost=lambda cause: metrics.workers_lost.labels(cause).inc())
        self._solving = pool((Handler, settings, False), settings.workers, slow, timeout, replay=self._replay)
        self._asking = pool(
            (Handler, settings, True),
            0,
            slow,
            timeout + settings.model_timeout,
            idle_seconds=300,
            replay=self._replay,
        )
        self._loading = pool((Handler, settings, False), 0, len(paths), timeout, idle_seconds=0)
        self._watchers: list[asyncio.Task[None]] = []
        metrics.workers.set_function(lambda: self._solving.size + self._asking.size)
        metrics.under_way.set_function(lambda: self._solving.tasks + self._asking.tasks)

    async def start(self) -> None:
        await self._solving.start()
        for served in self.policies.values():
            await self._solving.broadcast(("prepare", served.name, served.version.pickled))
        self._watchers = [
            asyncio.create_task(served.watch(self._loading, self._solving))
            for served in self.policies.values()
        ]

    def reload(self) -> None:
        for served in self.policies.values():
            served.confirm()

    def stop(self) -> None:
        """A query that is running is answered `undecided`, and one that is waiting is refused."""
        for watcher in self._watchers:
            watcher.cancel()
        for pool in self._solving, self._asking, self._loading:
            pool.close("the server is stopping")

    def close(self) -> None:
        self._renames.close()
        if self._recorder:
            self._recorder.close()

    def served(self, name: str) -> Served:
        if name not in self.policies:
            advice = nearest(name, self.policies) or "`GET /v1/policies` lists them"
            raise HttpError(404, "not-found", f"there is no policy called `{shorten(name)}`", advice)
        return self.policies[name]

    def version(self, name: str) -> Version:
        if (served := self.served(name)).objection:
            raise HttpError(503, "signoff", f"the sign-off of `{name}` is void: {served.objection}")
        return served.version

    async def answer(
        self, method: str, version: Version | None, body: bytes, is_gone: Callable[[], bool]
    ) -> HttpReply:
        model, held = (version.model, (version.model.name, version.pickled)) if version else (None, None)

        def run(pool: Pool) -> asyncio.Future[Any]:
            if pool.tasks >= (most := self.settings.max_requests):
                message = f"the server has {most} requests under way, which is its limit"
                raise error("overloaded", message, advice="try again shortly")
            return pool.run(("reply", method, held and held[0], body), held, is_gone)

        try:
            reply = HttpReply(*(await run(self._solving) or await run(self._asking)))
        except Killed as killed:
            reason = killed.diagnostics[0].message
            reply = await asyncio.to_thread(cut_short, self.settings, method, model, body, reason)
        if self._recorder and reply.entry is not None:
            try:
                await self._recorder.store(reply.entry)
            except PolicyError as problem:
                message = (
                    f"the decision is withheld, since it was not stored: {problem.diagnostics[0].message}"
                )
                raise HttpError(503, "log", message) from None
        return reply

    async def change(self, name: str, route: tuple[str, str] | None, body: bytes) -> HttpReply:
        """No query that starts after the reply can miss the change."""
        served = self.served(name)
        async with served.changing:
            update, changed = await asyncio.to_thread(
                read_update, served.version.model, served.changed, route, body
            )
            served.set_changed(changed)
            self._asking.broadcast(("change", name, update))
            made = self._solving.broadcast(("change", name, update))
            model = served.version.model
        await asyncio.wait([made], timeout=_BUSY_SECONDS)
        rows = {table: len(model.filled[table]) for table in model.data if table in model.filled}
        return HttpReply(200, encoded({"policy": identity(model), "rows": rows, "format": FORMAT}))

    def _replay(self) -> list[Call]:
        return [("change", name, Update(one.changed)) for name, one in self.policies.items() if one.changed]

    def health(self) -> dict[str, Any]:
        policies = [
            {
                **identity(served.version.model),
                "reload_errors": [problem.to_dict() for problem in served.problems],
            }
            for name, served in self.policies.items()
        ]
        log = self._recorder.problems if self._recorder else ()
        well = self._solving.size and not log and not any(one.problems for one in self.policies.values())
        return {
            "status": "ok" if well else "degraded",
            "policies": policies,
            "log_errors": [problem.to_dict() for problem in log],
            "workers": self._solving.size + self._asking.size,
            "format": FORMAT,
        }


class Recorder:
    """Decisions that arrive during one write share the next, and so its wait for the disk."""

    def __init__(
        self,
        path: str,
        redact: Sequence[str],
        models: Sequence[Model],
        metrics: Metrics,
        tell: Callable[[str], None],
    ) -> None:
        check_names(redact, models)
        self.problems: tuple[Diagnostic, ...] = ()  # of the last write
        self._log = DecisionLog(path, redact=redact)
        self._log._store([])
        self._tell = tell
        self._thread = ThreadPoolExecutor(1, "asppolicy-log")
        self._pending: list[tuple[Decision, asyncio.Future[tuple[Diagnostic, ...]]]] = []
        self._writer: asyncio.Task[None] | None = None
        metrics.log_failing.set_function(lambda: bool(self.problems))

    async def store(self, entry: Decision) -> None:
        stored: asyncio.Future[tuple[Diagnostic, ...]] = asyncio.get_running_loop().create_future()
        self._pending.append((entry, stored))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write())
        if problems := await stored:
            raise PolicyError(*problems)

    def close(self) -> None:
        self._thread.shutdown()
        self._log.close()

    async def _write(self) -> None:
        loop = asyncio.get_running_loop()
        while self._pending:
            group, self._pending = self._pending, []
            try:
                await loop.run_in_executor(self._thread, guarded(self._log._store), [one for one, _ in group])
            except PolicyError as problem:
                if not self.problems:
                    self._tell(f"Decisions are withheld until the log can be written.\n{problem}\n")
                self.problems = problem.diagnostics
            else:
                self.problems = ()
            for _, stored in group:
                if not stored.done():
                    stored.set_result(self.problems)
