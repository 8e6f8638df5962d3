"""`diff`: two policies are proved equivalent, or each way in which they differ gets a real case."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from asp_policy._analysis.comparison import Comparison, Found
from asp_policy._analysis.diff_cases import Examiner, lone_output, unreadable_case
from asp_policy._analysis.diff_results import Difference, DiffResult
from asp_policy._analysis.diff_shown import unseen
from asp_policy._analysis.diff_spelling import respelt
from asp_policy._analysis.effort import run_all
from asp_policy._analysis.interfaces import changes, common_type
from asp_policy._analysis.pairing import NEW, OLD
from asp_policy._analysis.renaming import with_old_names
from asp_policy._analysis.rewriting import COST, priorities, with_costs
from asp_policy._analysis.rowwise import aligned
from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine
from asp_policy._model.model import Model, Type

_MOST_ROWS = 12

_Checks = dict[str, Callable[[Budget], Difference | None]]


def diff(old: Engine, new: Engine, budget: Budget) -> DiffResult:
    identities = ({"name": side.model.name, "digest": side.model.digest} for side in (old, new))
    before, after, renames = respelt(old.model, new.model)
    blank = DiffResult(None, *identities, changes=(*renames, *changes(before, after)))  # type: ignore[misc,arg-type]
    found: dict[str, Difference] = {}
    try:
        first = old if before is old.model else Engine(before, budget)
        second = new if after is new.model else Engine(after, budget)
        checks, doubts = _plan(first, second, budget, found)
    except LimitError as limit:
        return replace(blank, reason=limit.diagnostics[0].message)

    def run(subject: str, share: Budget) -> None:
        if difference := checks[subject](share):
            found[subject] = difference

    unfinished: dict[str, list[str]] = {}
    for subject, reason in run_all({subject: partial(run, subject) for subject in checks}, budget).items():
        unfinished.setdefault(reason, []).append(subject)
    doubts += [f"as to {', '.join(subjects)}: {reason}" for reason, subjects in unfinished.items()]
    return replace(
        blank,
        equivalent=False if found else None if doubts else True,
        differences=tuple(found[subject] for subject in checks if subject in found),
        reason="; ".join(doubts) or None,
    )


def _plan(
    old: Engine, new: Engine, budget: Budget, found: dict[str, Difference]
) -> tuple[_Checks, list[str]]:
    """The checks, by what each is about, and the doubts that none of them can remove."""
    shared = [name for name in old.model.inputs if name in new.model.inputs]
    types = {name: common_type(old.model.inputs[name].type, new.model.inputs[name].type) for name in shared}
    if retyped := [name for name, common in types.items() if common is None]:
        doubt = f"the outputs were not compared, as `{retyped[0]}` is now another kind of value"
        return {"the cases that they take": partial(unreadable_case, old, new)}, [doubt]
    doubts = unseen(old.model, new.model)
    timed = [name for name, common in types.items() if common and _has_time(common)]
    if timed and old.model.timezone != new.model.timezone:
        doubts.append(f"a value of `{timed[0]}` that has no offset is not read in the same time zone")
    reworded = aligned(old.model, with_old_names(old.model, new.model, budget), budget)
    models = _priced(old.model, reworded)
    comparison = Comparison(models[OLD], models[NEW], budget, _MOST_ROWS)
    examiner = Examiner({OLD: old, NEW: new}, models, comparison, budget)

    def examined(kind: str, output: str | None, gap: Found | None) -> Difference | None:
        return examiner.difference(kind, output, gap) if gap else None

    def in_output(name: str, share: Budget) -> Difference | None:
        return examined("value", name, comparison.in_outputs([name], share))

    def values_differ() -> bool:
        return any(difference.kind in ("value", "combination") for difference in found.values())

    def in_combination(share: Budget) -> Difference | None:
        if values_differ():
            return None
        return examined("combination", None, comparison.in_outputs([*comparison.outputs], share))

    def in_cost(share: Budget) -> Difference | None:
        names = [] if values_differ() else [*comparison.outputs]
        return examined("cost", None, comparison.in_outputs([*names, COST], share))

    checks: _Checks = {
        "the cases that they take": lambda share: examined("scope", None, comparison.in_scope(share)),
        "the cases that break them": lambda share: examined("breaking", None, comparison.in_breaking(share)),
    }
    for name in {**old.model.outputs, **new.model.outputs}:
        check = (
            partial(in_output, name) if name in comparison.outputs else partial(lone_output, examiner, name)
        )
        checks[f"`{name}`"] = check
    if comparison.leaves_choices and len(comparison.outputs) > 1:
        checks["the outputs that go together"] = in_combination
    if comparison.has_costs:
        checks["the costs"] = in_cost
    return checks, doubts


def _has_time(declared: Type) -> bool:
    return declared.kind == "datetime" or any(column.kind == "datetime" for _, column in declared.columns)


def _priced(old: Model, new: Model) -> dict[str, Model]:
    """Only the order of priorities matters, so as many on each side are paired off in order."""
    before, after = priorities(old), priorities(new)
    levels = dict(zip(after, before, strict=True)) if before and after and len(before) == len(after) else None
    return {OLD: with_costs(old), NEW: with_costs(new, levels)}
