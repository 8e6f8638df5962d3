"""Works out the upgraded text of one policy, and checks it. Nothing here writes."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from asp_policy._base.errors import LimitError, PolicyError, error
from asp_policy._base.limits import Budget
from asp_policy._model.model import Model
from asp_policy._syntax.includes import digest_of
from asp_policy._upgrade.checking import agrees_on_samples, divides_as_meant, is_equivalent
from asp_policy._upgrade.faults import refuse_new_faults
from asp_policy._upgrade.mending import mended
from asp_policy._upgrade.rescaling import OldPolicy, mixture
from asp_policy._upgrade.sources import Texts, model_of


class Plan(NamedTuple):
    before: Texts
    after: Texts
    old: Model  # as its records know it. It must never be queried: its rules and types disagree on units
    new: Model
    had_decimals: bool = False
    warning: str | None = None


def plan(texts: Texts, kept_whole: Collection[str], budget: Budget) -> Plan:
    """`kept_whole` names the files whose helpers must keep their values, as others may rely on them."""
    original = OldPolicy(texts, budget)
    original.refuse_a_mixture()
    repaired, whole = mended(texts, budget)
    after, new, warning = repaired, whole, None
    if not original.has_true_values:
        refuse_new_faults(whole, budget)
    if original.has_decimals:
        for declared in (*whole.inputs.values(), *whole.outputs.values()):
            types = (declared.type, *dict(declared.type.columns).values())
            if any(t.optional for t in types) or any(
                c.table == declared.name for c in whole.columns.values()
            ):
                raise mixture(declared.span)
        after, new, warning = _rescaled(OldPolicy(repaired, budget), whole, kept_whole, budget)
    if after == texts:
        return Plan(texts, texts, new, new)
    old, amounts = model_of(original.in_whole_units(), budget, checked=False), original.declarations()
    if repaired != texts and not agrees_on_samples(old, whole, budget, unless_broken=True):
        raise _no_upgrade(whole)
    old = replace(
        old,
        digest=digest_of(texts.values()),
        inputs={name: amounts.get(name, found) for name, found in old.inputs.items()},
        outputs={name: amounts.get(name, found) for name, found in old.outputs.items()},
    )
    if [rule.name for rule in old.rules] != [rule.name for rule in new.rules]:
        advice = "name each rule with `%@ rule NAME`, and run `asppolicy upgrade` again"
        raise error(
            "upgrade", "mending the policy would move a rule that is named after its line", advice=advice
        )
    return Plan(texts, after, old, new, original.has_decimals, warning)


def _rescaled(
    policy: OldPolicy, whole: Model, kept_whole: Collection[str], budget: Budget
) -> tuple[Texts, Model, str | None]:
    """The natural form, unless anything casts doubt on it."""
    boundary, refusal = None, None
    try:
        boundary = mended(policy.rescaled(policy.texts), budget)
    except LimitError:
        raise
    except PolicyError as problem:
        refusal = problem
    with suppress(PolicyError):
        texts, model = mended(policy.rescaled(kept_whole), budget)
        if (
            divides_as_meant(model)
            and agrees_on_samples(whole, model, budget)
            and (not boundary or is_equivalent(boundary[1], model, budget) is not False)
        ):
            return texts, model, None
    budget.check()
    if refusal:
        raise refusal
    if boundary and divides_as_meant(boundary[1]) and agrees_on_samples(whole, boundary[1], budget):
        return *boundary, "its rules go on counting in whole numbers, as true values could not be confirmed"
    raise _no_upgrade(whole)


def _no_upgrade(model: Model) -> PolicyError:
    advice = "rewrite it by hand, and hold it to its old results with a case file"
    return error("upgrade", f"no upgrade of `{model.file}` was found that keeps its results", advice=advice)
