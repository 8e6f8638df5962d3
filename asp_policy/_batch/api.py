"""`batch`. It checks its arguments before it imports Polars."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any, Literal

from asp_policy._base.errors import error, guarded, internal_error, needs
from asp_policy._base.files import as_path
from asp_policy._base.limits import budget_for
from asp_policy._batch.job import BatchJob
from asp_policy._model.model import require_filled
from asp_policy._policy import Policy, engine_of, pinned


@guarded
def batch(
    policy: Policy,
    cases: Any,
    claim: str,
    *,
    output: str | os.PathLike[str] | None = None,
    given: str | None = None,
    ids: Sequence[str] = (),
    decimal_mark: Literal["point", "comma"] | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    outputs: bool = False,
    explain: bool = False,
    missing: bool = False,
    against: Policy | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    progress: Callable[[int, float | None], object] | None = None,
    timeout: float | None = None,
) -> Any:
    """Judges a claim for each row of a CSV, .xlsx, JSON Lines or Parquet file, or a Polars or pandas frame.

    With `output`, it writes that file and returns a `BatchResult`. Without, it returns the rows with their
    verdicts, as a frame of the kind that it was given, or of Polars for a file.

    `ids` names the columns that are no inputs and are to be carried through. `outputs`, `explain` and
    `missing` add columns. With `against`, an older policy, only the rows whose verdict changes are kept.
    `decimal_mark` and `date_order` say how to read `2.500` and `01/02/2026` where a column does not show it.
    `scheduler` is the address of a Dask scheduler, or a Dask client. `progress` is told the number of rows
    that are done, and their share of all if that is known. `timeout` is for each row.
    """
    policies = [policy] if against is None else [policy, against]
    policies = list(map(pinned, policies))  # every row is judged on one state of the data
    for each in policies:
        engine = engine_of(each)
        names = [*engine.claim(claim, given).names, *(engine.model.outputs if outputs else ())]
        if engine.model.data:
            require_filled(engine.model, engine.needed(names))
    ids = [ids] if isinstance(ids, str) else ids
    if not isinstance(ids, Sequence) or not all(isinstance(name, str) for name in ids):
        raise error("usage", "`ids` must be a list of the names of columns")
    if decimal_mark not in (None, "point", "comma"):
        raise error("usage", f"the decimal mark must be `point` or `comma`, not {decimal_mark!r}")
    if date_order not in (None, "dmy", "mdy"):
        raise error("usage", f"the order of a date must be `dmy` or `mdy`, not {date_order!r}")
    path = None if output is None else as_path(output, "the output")
    if workers is not None and (type(workers) is not int or workers < 1):
        raise error("usage", f"the number of workers must be a positive whole number, not {workers!r}")
    if workers is not None and scheduler is not None:
        raise error("usage", "a scheduler brings its own workers, so give either one or a number of workers")
    if not (progress is None or callable(progress)):
        raise error("usage", f"`progress` must be a function, not {type(progress).__name__}")
    seconds = budget_for(timeout, None).seconds
    job = BatchJob(
        claim, given, seconds, {}, bool(outputs), bool(explain), bool(missing or explain), bool(against)
    )
    with needs("batch"):
        from polars.exceptions import PanicException

        from asp_policy._batch.run import run
        from asp_policy._rows.conventions import Locale

    locale = Locale(decimal_mark, date_order)
    try:
        return run(policies, cases, job, path, ids, locale, workers, scheduler, progress or (lambda *_: None))
    except PanicException as failure:  # which is no `Exception`
        raise internal_error(failure) from failure
