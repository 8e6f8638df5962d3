"""Compares one result, as `to_dict()` gives it, with an oracle. Each check yields what is wrong."""

import re
from dataclasses import replace

from tests.oracle.claims import holds
from tests.oracle.values import NUMERIC, Malformed

SETTLED = ("valid", "invalid", "inconsistent")


def problems(oracle, aside, query, result):
    """`result` is {"error": message} if the query raised. Without `aside`, cited rules are not checked."""
    try:
        yield from _problems(oracle, aside, query, result)
    except Malformed as malformed:
        yield f"format: {malformed}"


def answer_of(result):
    return "error" if "error" in result else str(result["verdict" if "verdict" in result else "status"])


def patience(spec, query):
    """A query that need not be decided is given little time, since any outcome of the wait is right."""
    return {"timeout": 0.3} if spec.may_be_undecided(query) else {}


def verdict_problems(oracle, query, answer, result):
    spec = oracle.spec
    if answer == "undecided":
        if not spec.may_be_undecided(query):
            yield f"undecided: {result.get('reason')}"
    elif answer != (expected := oracle.verdict(query)):
        partial = spec.is_sampled(query.facts, query.names(spec))
        if answer == "crash" or not (partial and _may_follow(oracle, query, expected, answer)):
            yield f"verdict: expected {expected}, got {answer} {result.get('error', '')}"


def _problems(oracle, aside, query, result):
    spec, answer = oracle.spec, answer_of(result)
    if (wrong := list(verdict_problems(oracle, query, answer, result))) or answer == "undecided":
        yield from wrong
        return
    partial = spec.is_sampled(query.facts, query.names(spec))
    if answer == "error":
        if not partial and not oracle.culprits(query) & set(re.findall(r"\w+", result["error"])):
            yield f"error: it names none of {sorted(oracle.culprits(query))}"
    elif not query.claim:
        if answer != "inconsistent":
            yield from _outputs(oracle, query, result["outputs"], partial)
    elif answer == "open":
        yield from _witness(oracle, query, result, "holds_when")
        yield from _witness(oracle, query, result, "fails_when")
        yield from _missing(oracle, query, result["missing"], None, partial)
    else:
        if result["holds_when"] or result["fails_when"]:
            yield f"witness: there is one, although the verdict is {answer}"
        if result["missing"] and answer == "valid":
            yield "missing: not empty, although the verdict is valid"
        elif result["missing"]:
            yield from _missing(oracle, query, result["missing"], None, partial)
        yield from _explanation(oracle, aside, query, result, answer)


def _may_follow(oracle, query, seen, answer):
    """Whether more completions could turn the answer on those seen into this one."""
    if not oracle.scope(query):
        return True
    later = {
        "inconsistent": ("error", "invalid", "open", "conditional"),
        "error": ("invalid", "open", "conditional"),
        "valid": ("open",),
        "invalid": ("open",),
        "ok": ("conditional",),
    }
    return answer in later.get(seen, ())


def _read_facts(spec, data):
    if not set(data) <= set(spec.inputs):
        raise Malformed(f"{sorted(data)} are not all inputs")
    return {name: spec.inputs[name].from_json(value) for name, value in data.items()}


def _extends(spec, larger, smaller):
    cells = spec.cells(larger)
    return all(value is None or cells.get(name) == value for name, value in spec.cells(smaller).items())


def _explanation(oracle, aside, query, result, verdict):
    spec = oracle.spec
    cited = replace(query, facts=_read_facts(spec, result["facts"]))
    if not _extends(spec, query.facts, cited.facts):
        yield "facts: not a subset of those supplied"
        return
    if next(verdict_problems(oracle, cited, verdict, result), None):
        yield f"facts: not sufficient; alone they give {oracle.verdict(cited)}"
        return
    minimal = result["minimal"] and not spec.is_sampled(cited.facts, query.names(spec))
    for name, value in spec.cells(cited.facts).items() if minimal else ():
        if value is not None and (name != spec.table or not spec.table_matters(query.names(spec))):
            fewer = replace(cited, facts=spec.without(cited.facts, name))
            if oracle.verdict(fewer) == verdict and not spec.is_sampled(fewer.facts, query.names(spec)):
                yield f"facts: not minimal; {name} can go"
    if aside:
        yield from _rules(aside, cited, result, minimal)


def _rules(aside, cited, result, minimal):
    kinds = {rule.name: rule.kind for rule in aside.spec.rules}
    kept = {rule["name"] for rule in result["rules"]}
    if len(kept) < len(result["rules"]) or any(kinds.get(r["name"]) != r["kind"] for r in result["rules"]):
        yield "rules: one is repeated, unknown or of the wrong kind"
    elif aside.narrowly_refuted(kept, cited, result["verdict"]):
        yield "rules: not sufficient"
    elif minimal:
        for name in sorted(kept):
            if not aside.widely_refuted(kept - {name}, cited, result["verdict"]):
                yield f"rules: not minimal; {name} can be set aside"


def _witness(oracle, query, result, key):
    spec, witness = oracle.spec, result[key]
    if not witness:
        yield f"witness: no {key}"
        return
    facts = _read_facts(spec, witness["facts"])
    if spec.unknowns(facts) or not _extends(spec, facts, query.facts):
        yield f"witness: {key} is incomplete, or departs from the facts"
        return
    outcome = oracle.outcome(facts)
    if not outcome.in_domain or not holds(query.assumed, facts):
        yield f"witness: {key} is outside the domain or `given`"
    elif witness["outputs"] is None:
        if key == "holds_when" or not outcome.broken:
            yield f"witness: {key} has no outputs, and should have"
        elif not result["reason"]:
            yield "witness: a broken completion comes with no reason"
    elif set(witness["outputs"]) != set(spec.outputs):
        yield f"witness: {key} does not list the outputs"
    else:
        world = {name: kind.output_from_json(witness["outputs"][name]) for name, kind in spec.outputs.items()}
        if world not in outcome.worlds:
            yield f"witness: {key} is not a world; those are {outcome.worlds}"
        elif holds(query.claim.formula, facts | world) != (key == "holds_when"):
            yield f"witness: {key} shows the opposite"


def _missing(oracle, query, missing, output, partial):
    label = f"missing: {output or 'the claim'}"
    listed, unknowns = [entry["name"] for entry in missing], oracle.spec.unknowns(query.facts)
    if len(set(listed)) < len(listed) or not set(listed) <= set(unknowns):
        yield f"{label} lists {listed}, but the unknowns are {unknowns}"
    elif oracle.settles(query, listed, output) is False:
        yield f"{label} is not settled by {listed}"
    elif not partial and oracle.one_world_each(query):
        for name in listed:
            if oracle.settles(query, [other for other in unknowns if other != name], output):
                yield f"{label} cannot be changed by {name}"


def _outputs(oracle, query, outputs, partial):
    if set(outputs) != set(oracle.spec.outputs):
        yield f"decide: the outputs are {sorted(outputs)}"
        return
    for name, kind in oracle.spec.outputs.items():
        reported = _read_summary(kind, outputs[name])
        if partial and ("value" not in reported or not oracle.scope(query) & oracle.worlds):
            continue
        expected = oracle.summary(query, name, reported)
        if reported != expected:
            yield f"decide: {name} should be {expected}, not {reported}"
        elif "value" not in reported:
            yield from _missing(oracle, query, outputs[name]["missing"], name, partial)


def _read_summary(kind, entry):
    if entry["settled"]:
        return {"value": kind.output_from_json(entry["value"])}
    if kind.kind in NUMERIC:
        return {key: kind.from_json(entry[key]) for key in ("min", "max")} | {
            "may_be_null": entry["may_be_null"]
        }
    if kind.kind in ("set", "table"):
        return {key: kind.output_from_json(entry[key]) for key in ("certain", "possible")}
    return {"possible": frozenset(map(kind.from_json, entry["possible"]))}
