"""`select`: every value of one input for which a claim is valid."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from asp_policy._base.errors import PolicyError, error, nearest
from asp_policy._base.limits import Budget, limit_reached
from asp_policy._circuit.circuit import SMALL_RANGE, Undecidable
from asp_policy._model.facts import number_range
from asp_policy._model.formula import All, Formula, Holds, names_in
from asp_policy._model.model import Declaration, Type, require_filled
from asp_policy._model.slots import Slot, value_range
from asp_policy._model.values import as_cell, is_of_type, write_value
from asp_policy._model.verdicts import Verdict
from asp_policy._reason.engine import Engine
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.verdicts import beyond_omitted_tables, verdict_of
from asp_policy._reason.view import View

_MOST_IN_RANGES = 10**6  # numbers, each of which takes a verdict
_UNHEARD_OF = "\U0010fffd any other text \U0010fffd"


def selected(
    engine: Engine, claim: str, facts: object, vary: str, given: str | None, budget: Budget
) -> list[Any]:
    """`select`, from a user's arguments."""
    question, declared = engine.claim(claim, given), _varied(engine, vary)
    known = engine.reader.read(facts, budget)
    if vary in known:
        raise error("usage", f"`{vary}` is to be varied, so it cannot be among the facts")
    require_filled(engine.model, engine.needed(question.names))
    inquiry = Inquiry(engine, question, known, budget)
    try:
        cells = sorted(_valid_values(inquiry, declared))
    except Undecidable as obstacle:
        raise limit_reached(
            f"the values of `{vary}` cannot be listed: {inquiry.excuse(obstacle)[0]}"
        ) from None
    return (
        cells if declared.type.kind in ("string", "int") else [write_value(declared.type, c) for c in cells]
    )


def _varied(engine: Engine, vary: object) -> Declaration:
    inputs = engine.model.inputs
    if not isinstance(vary, str):
        raise error("usage", f"`vary` must be the name of one input, not {type(vary).__name__}")
    if vary not in inputs:
        raise error("usage", f"`{vary}` is not an input of this policy", advice=nearest(vary, inputs))
    if (kind := inputs[vary].type.kind) in ("set", "table"):
        raise error("usage", f"`{vary}` is a {kind}, and only an input with one value can be varied")
    return inputs[vary]


def _valid_values(inquiry: Inquiry, declared: Declaration) -> Iterable[Any]:
    def is_valid(cell: Any) -> bool:
        inquiry.budget.check()
        return verdict_of(inquiry.about({**inquiry.facts, declared.name: cell})) == Verdict.VALID

    kind = replace(declared.type, optional=False)
    if kind.kind in ("bool", "enum"):
        return filter(is_valid, kind.members or (False, True))
    if listed := listed_by_rules(inquiry, declared.name, kind):
        cells, is_sure = listed
        # Where nothing but the claim depends on the value, one verdict shows whether the policy breaks.
        return cells if is_sure and cells and is_valid(min(cells)) else filter(is_valid, cells)
    if kind.kind == "string":
        # Grounding refuses an unknown string unless it is only tested for equality. So one stands for all.
        if is_valid(_UNHEARD_OF):
            raise _endless(declared.name, "it is valid for a text that neither the rules nor the data name")
        return filter(is_valid, _exact_view(inquiry).strings)
    if kind.kind == "rational":
        advice = "declare its places, as in `number(2)`"
        raise error(
            "usage", f"`{declared.name}` is any number, so its values cannot be listed", advice=advice
        )
    return filter(is_valid, chain.from_iterable(_ranges(inquiry, declared)))


def listed_by_rules(inquiry: Inquiry, name: str, kind: Type) -> tuple[list[Any], bool] | None:
    """The values for which some output that the claim needs may hold, and whether the claim then does."""
    model, claim, given = inquiry.model, inquiry.question.claim, inquiry.question.given
    for part in _conjuncts(claim):
        if isinstance(part, Holds) and part.name in model.outputs and not (part.negated or part.args):
            found = inquiry.engine.database.candidates(
                (part.name, 0), model.inputs[name], inquiry.facts, inquiry.budget
            )
            if found:
                cells = [as_cell(kind, value) for value in set(found.values) if is_of_type(kind, value)]
                return cells, found.are_exact and part is claim and not (given and name in names_in(given))
    return None


def _conjuncts(claim: Formula | None) -> Iterator[Formula | None]:
    yield from chain.from_iterable(map(_conjuncts, claim.parts)) if isinstance(claim, All) else [claim]


def _exact_view(inquiry: Inquiry) -> View:
    if inquiry.view.over_approximates:
        raise beyond_omitted_tables(inquiry)
    return inquiry.view


def _ranges(inquiry: Inquiry, declared: Declaration) -> list[range]:
    """Ranges that hold all the valid numbers. One case that fails throughout a range rules it out."""
    low, high = number_range(declared.type)
    if high - low <= SMALL_RANGE:
        return [range(low, high + 1)]
    view, slot = _exact_view(inquiry), Slot(declared.name)
    rest, solver = view.rest, view.solver
    circuit = rest.circuit
    number = circuit.number(slot, *value_range(declared.type))
    others = [node for other, node in rest.variables.items() if other != slot]
    solver.load(others)
    found: list[range] = []
    pending = [(low, high)]
    while pending:
        first, last = pending.pop()
        within = [circuit.at_least(number, first), circuit.at_most(number, last)]
        if not solver.exists([*within, rest.holds]):
            continue
        failure = solver.find([*within, circuit.any([rest.fails, rest.breaks])])
        if failure is None:
            if (first == low and declared.type.low is None) or (last == high and declared.type.high is None):
                raise _endless(
                    declared.name, f"it is valid however {'large' if last == high else 'small'} that is"
                )
            found.append(range(first, last + 1))
            if sum(some.stop - some.start for some in found) > _MOST_IN_RANGES:
                raise limit_reached(f"more than {_MOST_IN_RANGES:,} values of `{declared.name}` are valid")
        elif first < last:
            case = [circuit.is_set_to(node, failure.values[node]) for node in others]
            if solver.exists([*within, *case, circuit.any([rest.holds, -rest.admissible])]):
                middle = _middle(first, last)
                pending += [(first, middle), (middle + 1, last)]
    return found


def _middle(first: int, last: int) -> int:
    """Thresholds lie near zero, so a stretch that reaches very far is cut by its digits."""
    if first < 0 <= last:
        return -1
    near, far = sorted((abs(first), abs(last)))
    if far.bit_length() < near.bit_length() + 8:
        return (first + last) // 2
    cut = 1 << min(2 * near.bit_length() + 4, (near.bit_length() + far.bit_length()) // 2)
    return cut if last > 0 else -cut


def _endless(name: str, why: str) -> PolicyError:
    advice = f"narrow `{name}` with `given`, or have the rules look it up in a data table"
    return error("endless", f"there is no end to the values of `{name}`: {why}", advice=advice)
