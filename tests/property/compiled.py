"""The compiled path against the solver alone, on random policies: every result must be the same."""

from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

from asp_policy import Policy
from asp_policy._reason import shrinking, verdicts
from tests.oracle.core_policies import core_policy
from tests.oracle.exact import Exact
from tests.oracle.exact_policies import fraction_policy, time_policy
from tests.oracle.large_policies import large_policy
from tests.oracle.number_policies import number_policy
from tests.oracle.queries import random_query
from tests.oracle.smt import Smt

QUESTIONS, CASES = 5, 20
_EXPLAINED = 0.25  # the share of queries that ask `check`, and not `verdict` alone
_PREPARED = 0.25  # the share of policies that are compiled beforehand


@contextmanager
def compiling_at_once():
    """As if each question had been asked before, and each policy had many rules."""
    with patch.object(verdicts, "ASKED_BEFORE_COMPILING", 0), patch.object(shrinking, "_FEW", 3):
        yield


def compare_paths(seed, rng, report, small_oracle, attempt):
    kind = rng.choice([core_policy, number_policy, large_policy] * 2 + [fraction_policy, time_policy])
    is_exact = kind in (fraction_policy, time_policy)  # with unknowns, these may run to the time limit
    oracle = Smt(kind(rng)) if kind is large_policy else small_oracle(kind, rng, *[Exact] * is_exact)
    spec = oracle.spec
    on, off = (Policy.parse(spec.text, compiled=compiled) for compiled in (True, False))
    by_code = verdicts.compiled_verdict

    def counted(inquiry):
        verdict = by_code(inquiry)
        report.counts["verdicts by the three-valued pass"] += verdict is not None
        return verdict

    with compiling_at_once(), patch.object(verdicts, "compiled_verdict", counted):
        if rng.random() < _PREPARED:
            on.prepare(rows=1)
        for number in range(QUESTIONS):
            question = random_query(rng, oracle, tries=1)
            question = question if number else replace(question, claim=None)
            for _ in range(CASES):
                in_part = not is_exact and rng.random() < 0.6
                facts = random_query(rng, oracle, tries=1).facts if in_part else oracle.assignment(rng)
                query = replace(question, facts=facts)
                asked = {"claim": query.claim.text} if query.claim else {}
                asked |= {"facts": spec.to_json(facts), "given": query.given and query.given.text}
                explained = not is_exact and rng.random() < _EXPLAINED
                method = "decide" if not query.claim else "check" if explained else "verdict"
                if method == "verdict":
                    report.counts["verdicts by an entry"] += _has_entry(on, asked)
                elif method == "decide":
                    report.counts["outputs by an entry"] += _has_entry(on, asked)
                result, expected = (attempt(_caller(policy, method, asked)) for policy in (on, off))
                if any("time limit" in (side.get("reason") or "") for side in (result, expected)):
                    report.counts["not compared: out of time"] += 1
                    continue
                # As text, since Python takes 1, 1.0 and True for equal, and keys in any order.
                found = [] if repr(result) == repr(expected) else [f"with the solver alone it is {expected}"]
                report.record(seed, spec.text, asked, {"minimal": True} | result, found, method)
    return report


def compare_lengths(seed, rng, report, small_oracle, attempt):
    """With complete facts, and tables that are longer than the oracles' own."""
    is_exact = rng.random() < 0.25
    kind = fraction_policy if is_exact else number_policy
    while not (oracle := small_oracle(kind, rng, *[Exact] * is_exact)).spec.table:
        pass
    spec = oracle.spec
    on, off = (Policy.parse(spec.text, compiled=compiled) for compiled in (True, False))
    with compiling_at_once():
        for number in range(3):
            question = random_query(rng, oracle, tries=1)
            asked = {"claim": question.claim.text} if question.claim and number else {}
            method = "verdict" if asked else "decide"
            for _ in range(CASES):
                rows = rng.choices(spec.inputs[spec.table].rows(), k=rng.randint(1, 9))
                rows = tuple(rng.choices(rows, k=rng.randint(5, 11)))  # few kinds of row, or most would break
                facts = spec.to_json(oracle.assignment(rng) | {spec.table: rows})
                asked |= {"facts": facts, "given": question.given and question.given.text}
                report.counts["answers by an entry"] += _has_entry(on, asked)
                result, expected = (attempt(_caller(policy, method, asked)) for policy in (on, off))
                found = [] if repr(result) == repr(expected) else [f"with the solver alone it is {expected}"]
                report.record(seed, spec.text, asked, {"minimal": True} | result, found, method)
    return report


def _caller(policy, method, asked):
    if method == "verdict":
        return lambda: {"verdict": policy.verdict(**asked)}
    return lambda: getattr(policy, method)(**asked).to_dict()


def _has_entry(policy, asked):
    try:
        entries = policy._entry_for[asked["claim"]] if "claim" in asked else policy._entries.deciding
        return entries[asked["given"]](asked["facts"]) is not None
    except Exception:
        return False
