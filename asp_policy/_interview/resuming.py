"""Takes up a recorded interview, under the same policy or a changed one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from asp_policy._base.errors import Diagnostic, PolicyError, error
from asp_policy._base.limits import Budget
from asp_policy._interview.consulting import BuiltIn
from asp_policy._interview.questions import Question
from asp_policy._interview.sheet import Sheet
from asp_policy._interview.trace import Entry, Trace
from asp_policy._interview.weights import Weights
from asp_policy._model.model import Model
from asp_policy._model.values import write_facts
from asp_policy._policy import Policy, engine_of

OUTDATED = "answer-outdated"


def resumed(
    policy: Policy, wanted: Trace, recorded: Trace | None
) -> tuple[Trace, Sheet, tuple[Diagnostic, ...]]:
    """The interview's settings, its answers, and what its user must be told. What `wanted` omits is kept."""
    read = engine_of(policy).reader.read
    if recorded is None:
        return wanted, Sheet(policy, read(wanted.facts, Budget())), ()
    facts, unfit = _fitting(recorded.facts, lambda one: read(one, Budget()))
    known = read(facts, Budget())
    facts = write_facts(engine_of(policy).model, known)
    for what, new, before in (
        ("claim", wanted.claim, recorded.claim),
        ("`given`", wanted.given, recorded.given),
        ("set of facts", wanted.facts or None, facts),
    ):
        if new is not None and new != before:
            message = f"the trace is of an interview with another {what}"
            message += f", `{before}`" if isinstance(before, str) else ""
            raise error(
                "other-trace", message, advice="leave it out to go on, or name a new file for the trace"
            )
    gone = tuple(
        Entry(name, recorded.facts[name], source="facts", note=cause) for name, cause in unfit.items()
    )
    sheet = Sheet(policy, known, recorded.withdrawn + gone)
    outdated = [f"the fact `{name}` no longer counts: {cause}" for name, cause in unfit.items()]
    outdated += sheet.take_up(recorded)
    if outdated and recorded.policy["digest"] == policy.digest:
        raise error("bad-trace", f"the trace is damaged, for the policy is the same and yet {outdated[0]}")
    warnings = [Diagnostic(OUTDATED, message, severity="warning") for message in outdated]
    superseded = recorded.superseded
    if recorded.policy["digest"] != policy.digest:
        old = {"policy": recorded.policy, "fired": list(recorded.fired), "result": recorded.result}
        superseded = [*superseded, old]
        message = (
            f"the policy has changed since the trace was written, when it was {recorded.policy['digest']}"
        )
        warnings.insert(0, Diagnostic("policy-changed", message, severity="warning"))
    setup = replace(
        wanted,
        claim=recorded.claim,
        given=recorded.given,
        facts=facts,
        superseded=superseded,
        complete=wanted.complete or recorded.complete,
        costs=wanted.costs or _fitting(recorded.costs, lambda one: Weights(policy, one, None))[0],
        likelihoods=wanted.likelihoods
        or _fitting(recorded.likelihoods, lambda one: Weights(policy, None, one))[0],
    )
    return setup, sheet, tuple(warnings)


def refuse_another_policy(recorded: Trace, model: Model) -> None:
    """Going on from the wrong file by mistake would withdraw all its answers."""
    names = [entry.name.partition("[")[0] for entry in recorded.asked]
    if names and recorded.policy["digest"] != model.digest and model.inputs.keys().isdisjoint(names):
        message = (
            f"the trace is of another policy, `{recorded.policy['name']}`: this one has none of its questions"
        )
        raise error("other-trace", message, advice="name a new file for the trace")


def refuse_another_case(answered: Iterable[Question], chain: Sequence[object]) -> None:
    """A trace left over from one case would otherwise pass its result on to the next."""
    built_in = [oracle for oracle in chain if isinstance(oracle, BuiltIn)]
    for question in answered:
        entry = question._inside.standing
        assert entry is not None
        backing = [oracle._backs(question, entry) for oracle in built_in]
        if False in backing and True not in backing:
            message = (
                f"the trace may be of another case: its answer to `{entry.name}` is from `{entry.source}`, "
                "which no longer bears it out"
            )
            advice = "name a new file for the trace, or go on with --change or --retry-unknown"
            raise error("other-trace", message, advice=f"{advice} (in Python, `Interview.resume`)")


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
