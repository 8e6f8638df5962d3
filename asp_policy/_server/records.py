"""The server's use of the decision log."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from asp_policy._base.errors import Diagnostic, PolicyError, guarded
from asp_policy._interview.questions import place_of
from asp_policy._log.api import DecisionLog
from asp_policy._log.entries import Entry, entry_for
from asp_policy._log.redaction import check_names
from asp_policy._model.model import Model

if TYPE_CHECKING:
    from asp_policy._server.metrics import Metrics

Data = dict[str, Any]


def entry_of(model: Model | None, method: str, request: Data, result: Data, redact: Sequence[str]) -> Entry:
    """A step of an interview is logged as the `check` or `decide` that it amounts to, for replaying."""
    if model and method == "interview" and len(result["asked"]) == len(request.get("answers", ())):
        facts = _with_answers(model, request.get("facts", {}), result["asked"])
        request = {"claim": request.get("claim"), "given": request.get("given"), "facts": facts}
        method, result = "decide" if request["claim"] is None else "check", result["result"]
    asked = {key: value for key, value in request.items() if key != "timeout"}
    return entry_for(model, method, asked, result, source="server", redact=redact)


def _with_answers(model: Model, facts: Data, answers: list[Data]) -> Data:
    merged = dict(facts)
    for answer in answers:
        place, value = place_of(model, answer["name"]), answer["value"]
        if place.cell:
            row, column = place.cell
            rows = list(merged[place.input])
            rows[row] = rows[row] | {model.inputs[place.input].type.columns[column][0]: value}
            value = rows
        merged[place.input] = value
    return merged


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
        self._pending: list[tuple[Entry, asyncio.Future[tuple[Diagnostic, ...]]]] = []
        self._writer: asyncio.Task[None] | None = None
        metrics.log_failing.set_function(lambda: bool(self.problems))

    async def store(self, entry: Entry) -> None:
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
