"""Takes up a recorded interview, under the same policy or a changed one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from asp_policy._errors import Diagnostic, PolicyError, error
from asp_policy._interview.sheet import Sheet
from asp_policy._interview.trace import Entry, Trace
from asp_policy._interview.weights import Weights
from asp_policy._limits import Budget
from asp_policy._policy import Policy
from asp_policy._queries.witnesses import write_facts

CHANGED = "policy-changed"
OUTDATED = "answer-outdated"


def resumed(
    policy: Policy, wanted: Trace, recorded: Trace | None
) -> tuple[Trace, Sheet, tuple[Diagnostic, ...]]:
    """The interview's settings, its answers, and what its user must be told. What `wanted` omits is kept."""
    read = policy._reader.read
    if recorded is None:
        return wanted, Sheet(policy, read(wanted.facts, Budget())), ()
    facts, unfit = _fitting(recorded.facts, lambda one: read(one, Budget()))
    known = read(facts, Budget())
    facts = write_facts(policy._engine.model, known)
    for what, new, old in (
        ("claim", wanted.claim, recorded.claim),
        ("`given`", wanted.given, recorded.given),
        ("set of facts", wanted.facts or None, facts),
    ):
        if new is not None and new != old:
            message = f"the trace is of an interview with another {what}"
            message += f", `{old}`" if isinstance(old, str) else ""
            raise error(
                "other-trace", message, advice="leave it out to go on, or name a new file for the trace"
            )
    gone = tuple(
        Entry(name, recorded.facts[name], source="facts", note=cause) for name, cause in unfit.items()
    )
    sheet = Sheet(policy, known, recorded.withdrawn + gone)
    outdated = [f"the fact `{name}` no longer counts: {cause}" for name, cause in unfit.items()]
    outdated += sheet.take_up(recorded.asked)
    warnings = [Diagnostic(OUTDATED, message, severity="warning") for message in outdated]
    if recorded.policy["digest"] != policy.digest:
        message = (
            f"the policy has changed since the trace was written, when it was {recorded.policy['digest']}"
        )
        warnings.insert(0, Diagnostic(CHANGED, message, severity="warning"))
    setup = replace(
        wanted,
        claim=recorded.claim,
        given=recorded.given,
        facts=facts,
        complete=wanted.complete or recorded.complete,
        costs=wanted.costs or _fitting(recorded.costs, lambda one: Weights(policy, one, None))[0],
        likelihoods=wanted.likelihoods
        or _fitting(recorded.likelihoods, lambda one: Weights(policy, None, one))[0],
    )
    return setup, sheet, tuple(warnings)


def _fitting(
    items: dict[str, Any], read: Callable[[dict[str, Any]], object]
) -> tuple[dict[str, Any], dict[str, str]]:
    """The items that the policy takes, and what is wrong with the rest."""
    fit, unfit = {}, {}
    for name, value in items.items():
        try:
            read({name: value})
            fit[name] = value
        except PolicyError as problem:
            unfit[name] = problem.diagnostics[0].message
    return fit, unfit
