"""Compares a result of `solve`, `configure` or `suggest` with brute force. Each check yields what is wrong.

A query's `claim` is the goal, and its facts are those supplied, the varied ones among them.
"""

from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from itertools import product

from tests.oracle import claims
from tests.oracle.optima import cheapest
from tests.oracle.values import NUMERIC
from tests.property.checks import answer_of, problems

NO_GOAL = claims.Claim(None, claims.TRUE, None)


def with_unknown(spec, query, varied):
    supplied = [name for name in varied if name not in spec.unknowns(query.facts)]
    return replace(query, facts=reduce(spec.without, supplied, query.facts))


def _cells(spec, data):
    return spec.cells({name: spec.inputs[name].from_json(value) for name, value in data.items()})


def _conflict(oracle, aside, query, conflict):
    """A conflict is what would explain the goal's being `invalid`."""
    blank = {"verdict": "invalid", "holds_when": None, "fails_when": None, "missing": []}
    if conflict is None:
        yield "conflict: there is none"
        return
    yield from (f"conflict {problem}" for problem in problems(oracle, aside, query, blank | conflict))


def _without_solution(oracle, aside, query, result):
    expected = "error" if oracle.checked(query) == "error" else "infeasible"
    if answer_of(result) != expected:
        yield f"status: expected {expected}"
    elif expected == "infeasible":
        yield from _conflict(oracle, aside, query, result["conflict"])


def solve_problems(oracle, aside, query, varied, limit, result):
    spec, status = oracle.spec, answer_of(result)
    query = with_unknown(spec, query, varied)
    solutions = oracle.solutions(query, varied)
    if not any(solutions.values()):
        yield from _without_solution(oracle, aside, query, result)
    elif status == "incomplete":
        yield from _incomplete(oracle, query, varied, solutions, [item["name"] for item in result["missing"]])
    elif status != "optimal":
        yield "status: expected optimal or incomplete"
    elif len(optima := set(map(cheapest, solutions.values()))) > 1:
        yield "status: expected incomplete, as the optimum depends on an unknown"
    else:
        yield from _solutions(spec, query, varied, limit, optima.pop(), result["solutions"])


def _solutions(spec, query, varied, limit, expected, solutions):
    found = []
    for solution in solutions:
        cells = _cells(spec, solution["facts"])
        if any(cells[name] != value for name, value in spec.cells(query.facts).items() if name not in varied):
            yield "solutions: a fact that is not varied was changed or invented"
        outputs = (kind.output_from_json(solution["outputs"][name]) for name, kind in spec.outputs.items())
        found.append(
            (tuple(cells[name] for name in varied), tuple(outputs), tuple(map(Fraction, solution["cost"])))
        )
    least = next(iter(expected))[2]
    if any(cost != least for _, _, cost in found):
        yield f"cost: expected {least}"
    elif not set(found) <= expected:
        yield f"solutions: {set(found) - expected} are none"
    elif len(set(found)) < len(found):
        yield "solutions: one is repeated"
    elif len(found) != min(limit or len(expected), len(expected)):
        yield f"solutions: there are {len(expected)}, and {len(found)} were given"


def _incomplete(oracle, query, varied, solutions, missing):
    others = [name for name in oracle.spec.unknowns(query.facts) if name not in varied]
    if not missing or not set(missing) <= set(others):
        yield f"missing: lists {missing}, but the other unknowns are {others}"
    elif not _settled(solutions, missing, cheapest):
        yield f"missing: the optimum is not settled by {missing}"
    elif oracle.spec.stratified and oracle.one_world_each(query) and _settled(solutions, [], frozenset):
        yield "status: expected optimal, as no unknown matters"


def _settled(solutions, names, view):
    seen = defaultdict(set)
    for filling, found in solutions.items():
        seen[tuple(value for name, value in filling if name in names)].add(view(found))
    return all(len(views) == 1 for views in seen.values())


def configure_problems(oracle, aside, query, result):
    if oracle.verdict(query) == "invalid":
        yield from _without_solution(oracle, aside, query, result)
        return
    if answer_of(result) != "ok":
        yield "status: expected ok"
        return
    # The outputs are those of `decide`, were the goal given.
    narrowed = replace(query, claim=None, given=query.claim & query.given if query.given else query.claim)
    yield from (
        problem for problem in problems(oracle, None, narrowed, result) if not problem.startswith("missing")
    )
    trials = {choice.text: replace(query, claim=query.claim & choice) for choice in _choices(oracle.spec)}
    impossible = {text for text, trial in trials.items() if oracle.verdict(trial) == "invalid"}
    if sorted(entry["choice"] for entry in result["ruled_out"]) != sorted(impossible):
        yield f"ruled out: expected {sorted(impossible)}"
        return
    for entry in result["ruled_out"]:
        found = _conflict(oracle, aside, trials[entry["choice"]], entry)
        yield from (f"ruled out: {entry['choice']}: {problem}" for problem in found)


def _choices(spec):
    for name, kind in spec.outputs.items():
        if kind.kind == "enum":
            yield from (claims.compare(name, kind, "=", member) for member in kind.members)
        elif kind.kind == "set":
            for member in kind.members:
                yield from (claim := claims.member(name, member, member), ~claim)
        elif kind.kind == "bool":
            yield from (claims.flag(name), ~claims.flag(name))


def suggest_problems(oracle, aside, query, varied, limit, result):
    spec = oracle.spec
    before = spec.cells(query.facts)
    left = list(_valid_changes(oracle, query, varied))
    freed = with_unknown(spec, query, varied)
    if not left:
        if answer_of(result) == "error" and oracle.checked(freed) == "error":
            return
        if answer_of(result) != "infeasible":
            yield "status: expected infeasible"
        elif oracle.verdict(freed) == "invalid":
            yield from _conflict(oracle, aside, freed, result["conflict"])
        return
    if answer_of(result) != "optimal":
        yield "status: expected optimal"
        return
    for suggestion in result["suggestions"]:
        after = _cells(spec, suggestion["facts"])
        made = {name: value for name, value in after.items() if value != before[name]}
        if sorted(change["name"] for change in suggestion["changes"]) != sorted(made):
            yield f"suggestion: its changes are not {made}"
        if made not in left:
            yield f"suggestion: {made} is not valid, or adds to an earlier one"
        elif len(fewest := min(left, key=len)) < len(made):
            yield f"suggestion: {fewest} has fewer changes than {made}"
        elif smaller := [other for other in left if _is_smaller(spec, before, other, made)]:
            yield f"suggestion: {smaller[0]} is smaller than {made}"
        left = [other for other in left if not made.keys() <= other.keys()]
    if left and (not limit or len(result["suggestions"]) < limit):
        yield f"suggestion: {min(left, key=len)} is left out"


def _valid_changes(oracle, query, varied):
    """Every change that makes the claim valid. An unknown may stay unknown."""
    spec = oracle.spec
    before = spec.cells(query.facts)
    for values in product(*(dict.fromkeys([before[name], *spec.type_of(name).values()]) for name in varied)):
        changes = {name: value for name, value in zip(varied, values, strict=True) if value != before[name]}
        if oracle.checked(replace(query, facts=_changed(spec, query.facts, changes))) == "valid":
            yield changes


def _changed(spec, facts, changes):
    facts = facts | {name: value for name, value in changes.items() if name in spec.inputs}
    if spec.table:
        cells = spec.cells(facts) | changes
        facts[spec.table] = tuple(
            tuple(cells[f"{spec.table}[{row + 1}].{column}"] for column, _ in spec.inputs[spec.table].columns)
            for row in range(cells[spec.table])
        )
    return facts


def _is_smaller(spec, before, one, other):
    """Whether it changes the same facts, none by more and some by less."""

    def size(name, value):
        kind, old = spec.type_of(name).kind, before[name]
        if old is None:
            return 0
        return abs(value - old) if kind in NUMERIC else len(value ^ old) if kind == "set" else 1

    if one.keys() != other.keys():
        return False
    gains = [size(name, other[name]) - size(name, one[name]) for name in one]
    return any(gains) and min(gains) >= 0
