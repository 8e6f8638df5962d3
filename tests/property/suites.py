"""The suites. Each takes a seed, makes one policy from it, and puts some queries to it."""

import json
import random
import re
import zlib
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from unittest.mock import patch

from asp_policy import Policy, PolicyError
from tests.oracle import claims
from tests.oracle.aside import SetAside
from tests.oracle.brute import BruteForce
from tests.oracle.consequences import reported_atoms, worlds_of
from tests.oracle.core_policies import core_policy
from tests.oracle.cost_policies import cost_policy
from tests.oracle.exact import Exact, ExactOptima
from tests.oracle.exact_policies import fraction_policy, time_policy
from tests.oracle.large_policies import large_policy
from tests.oracle.number_policies import number_policy
from tests.oracle.optima import Optima
from tests.oracle.programs import random_program
from tests.oracle.queries import random_query
from tests.oracle.smt import GaveUp, Smt
from tests.property.checks import SETTLED, answer_of, patience, problems
from tests.property.compiled import compare_lengths, compare_paths, compiling_at_once
from tests.property.exact import compare_verdicts
from tests.property.search_checks import (
    NO_GOAL,
    configure_problems,
    solve_problems,
    suggest_problems,
    with_unknown,
)

QUERIES_PER_POLICY = {
    "core": 20,
    "numbers": 20,
    "large": 10,
    "language": 4,
    "searching": 10,
    "compiled": 100,
    "lengths": 60,
    "fractions": 400,
    "times": 400,
}
_EXACT = {"fractions": fraction_policy, "times": time_policy}
_UNSUPPORTED = "a pool before the `:` of a conditional literal is not supported"


@dataclass
class Report:
    counts: Counter = field(default_factory=Counter)
    disagreements: list = field(default_factory=list)

    def add(self, other):
        self.counts += other.counts
        self.disagreements += other.disagreements

    def record(self, seed, text, asked, result, found, method=None):
        method = method or ("check" if "claim" in asked else "decide")
        self.counts["queries"] += 1
        self.counts[f"{method} {answer_of(result)}"] += 1
        if result.get("verdict") in SETTLED and not result["minimal"]:
            self.counts["not minimal"] += 1
        if found:
            self.disagreements.append(_reproduction(seed, text, method, asked, result, found))


def _reproduction(seed, text, method, asked, result, found):
    arguments = ", ".join(f"{name}={value!r}" for name, value in asked.items())
    lines = [
        *(f"# {line}" for problem in found for line in problem.splitlines()),
        f"# seed {seed} gave {json.dumps(result, default=str)}",
        "from asp_policy import Policy",
        f"policy = Policy.parse(r'''{text}''')",
        f"print(policy.{method}({arguments}).to_dict())",
    ]
    return "\n".join(lines)


def _attempt(call):
    """A crash is reported like any other disagreement, so that one does not end a long run."""
    try:
        return call()
    except PolicyError as error:
        return {"error": str(error)}
    except Exception as error:
        return {"verdict": "crash", "reason": repr(error)}


def _load(report, seed, text):
    policy = _attempt(lambda: Policy.parse(text))
    if isinstance(policy, Policy):
        return policy
    if _UNSUPPORTED in policy.get("error", ""):
        report.counts[f"policies refused: {_UNSUPPORTED}"] += 1
        return None
    report.record(seed, text, {"facts": {}}, policy, ["load: the policy was refused"])
    return None


def _ask(policy, asked):
    """The result, and a complaint if `verdict` does not say what `check` says."""
    if "claim" not in asked:
        return _attempt(lambda: policy.decide(**asked).to_dict()), []
    quick = answer_of(_attempt(lambda: {"verdict": policy.verdict(**asked)}))
    result = _attempt(lambda: policy.check(**asked).to_dict())
    hurried = "timeout" in asked and "undecided" in (quick, answer_of(result))
    return result, [] if hurried or quick == answer_of(result) else [f"verdict: alone it is {quick}"]


def small_oracle(generate, rng, kind=BruteForce):
    """Most policies whose outputs never vary are passed over."""
    while True:
        oracle = kind(generate(rng))
        if any(len(oracle.columns[name]) > 1 for name in oracle.spec.outputs) or rng.random() < 0.1:
            return oracle


def _mostly_sound(generate, rng):
    """Most policies that break more often than not are passed over."""
    while True:
        oracle = small_oracle(generate, rng, Exact)
        if 2 * oracle.worlds.bit_count() > oracle.everything.bit_count() or rng.random() < 0.15:
            return oracle


def _annotated(suite, seed, rng):
    if suite == "large":
        oracle, aside = Smt(large_policy(rng)), None
    elif suite in _EXACT:
        oracle, aside = _mostly_sound(_EXACT[suite], rng), None
    else:
        oracle = small_oracle(core_policy if suite == "core" else number_policy, rng)
        aside = SetAside(oracle.spec)
    report, spec = Report(), oracle.spec
    policy = _load(report, seed, spec.text)
    if policy and suite in _EXACT:
        compare_verdicts(seed, rng, report, oracle, policy, _attempt)
        if any(clause.role == "cost" for clause in spec.clauses):
            _compare_optima(seed, rng, report, spec, policy)
    for _ in range((8 if suite in _EXACT else QUERIES_PER_POLICY[suite]) if policy else 0):
        query = random_query(rng, oracle, tries=1 if suite == "large" else 4)
        asked = {"claim": query.claim.text} if query.claim else {}
        asked |= {"facts": spec.to_json(query.facts), "given": query.given and query.given.text}
        asked |= patience(spec, query) if suite in _EXACT else {}
        result, found = _ask(policy, asked)
        try:
            for problem in problems(oracle, aside, query, result):
                # The time may have run out after the verdict, and before its explanation was whole.
                if "timeout" not in asked or not re.search(
                    "witness: no |cannot be changed|but the unknowns", problem
                ):
                    found.append(problem)
        except GaveUp:
            report.counts["not fully checked: Z3 gave up"] += 1
        report.record(seed, spec.text, asked, result, found)
    return report


def _compare_optima(seed, rng, report, spec, policy):
    oracle = ExactOptima(spec)
    for _ in range(6):
        query, varied = _search_query(rng, oracle, "solve")
        free = with_unknown(spec, query, varied)
        if not spec.is_sampled(free.facts, ()):
            asked = {"facts": spec.to_json(query.facts), "given": query.given and query.given.text}
            asked |= {"goal": query.claim.text, "vary": varied, "limit": rng.choice([0, 1])}
            asked |= patience(spec, free)
            result = _attempt(partial(_search, policy, "solve", asked))
            if "timeout" in asked and answer_of(result) in ("undecided", "feasible"):
                found = []
            elif any(cost is None for some in oracle.solutions(free, varied).values() for *_, cost in some):
                found = [] if answer_of(result) in ("error", "incomplete") else ["cost: one is undefined"]
            else:
                found = solve_problems(oracle, None, query, varied, asked["limit"], result)
            report.record(seed, spec.text, asked, result, list(found), "solve")


def _searching(seed, rng):
    oracle = small_oracle(cost_policy, rng, Optima)
    report, spec, aside = Report(), oracle.spec, SetAside(oracle.spec)
    policy = _load(report, seed, spec.text)
    for _ in range(QUERIES_PER_POLICY["searching"] if policy else 0):
        method = rng.choice(["solve", "solve", "solve", "configure", "suggest", "suggest"])
        query, varied = _search_query(rng, oracle, method)
        if method == "suggest" and not varied:
            continue
        asked = {"facts": spec.to_json(query.facts), "given": query.given and query.given.text}
        asked["claim" if method == "suggest" else "goal"] = query.claim.text
        options = {} if method == "configure" else {"vary": varied, "limit": rng.choice([0, 0, 0, 1, 2])}
        result = _attempt(partial(_search, policy, method, asked | options))
        compare = {"solve": solve_problems, "configure": configure_problems, "suggest": suggest_problems}
        if answer_of(result) == "undecided" and spec.beyond:
            found = []
        else:
            found = list(compare[method](oracle, aside, query, *options.values(), result))
        report.record(seed, spec.text, asked | options, result, found, method)
        conflicts = filter(None, [result.get("conflict"), *result.get("ruled_out", ())])
        report.counts["not minimal"] += sum(not conflict["minimal"] for conflict in conflicts)
        report.counts["solve with several solutions"] += len(result.get("solutions", ())) > 1
        report.counts["values ruled out"] += len(result.get("ruled_out", ()))
        report.counts["changes suggested"] += sum(len(s["changes"]) for s in result.get("suggestions", ()))
    return report


def _search(policy, method, asked):
    return getattr(policy, method)(**asked).to_dict()


def _search_query(rng, oracle, method):
    """A query and the facts to vary. Brute force tries few strings and short tables, so neither is chosen."""
    spec = oracle.spec
    wanted = "invalid" if method == "suggest" else "open"
    for attempt in count():
        query = random_query(rng, oracle, tries=1)
        if method != "suggest" and rng.random() < 0.35:
            query = replace(query, claim=NO_GOAL)
        if query.claim and (not spec.table or spec.table in query.facts):
            verdict = oracle.checked(query) if method == "suggest" else oracle.verdict(query)
            if verdict == wanted or attempt >= 2:
                break
    cells = [name for name in spec.cells(query.facts) if spec.type_of(name).kind not in ("string", "table")]
    unknown = spec.unknowns(query.facts)
    chances = (0.3, 0.7) if method == "suggest" else (0.75, 0.2)
    varied = [name for name in cells if rng.random() < chances[name not in unknown]]
    return query, varied or (cells[:1] if method == "suggest" else [])


@patch("asp_policy._ground.join.is_misordered", lambda a, b: False)
def compare_program(seed, text, worlds, rng):
    """Checks the brave and cautious consequences of a program without annotations, and some claims.

    clingo orders a number and a constant without a word, so the fault for that is switched off here.
    """
    report = Report()
    policy = _load(report, seed, text)
    if not policy:
        return report
    result, found = _ask(policy, {"facts": {}})
    report.record(seed, text, {"facts": {}}, result, found + list(_consequences(result, worlds)))
    brave = frozenset().union(*worlds)
    spelt = sorted((atom for atom in brave if _claimable(*atom)), key=str)
    spelt = [atom for atom in spelt if not all(atom in world for world in worlds)] * 5 + spelt

    def leaf():
        name, args = atom = rng.choice(spelt)
        text = f"{name}({', '.join(map(str, args))})" if args else name
        return claims.Claim(text, claims.Has("world", atom), claims.Has("world", atom, False))

    for _ in range(QUERIES_PER_POLICY["language"] - 1 if spelt else 0):
        claim = claims.combine(rng, leaf, rng.choice([0, 1, 1, 2]))
        truths = {claims.holds(claim.formula, {"world": world}) for world in worlds}
        expected = "open" if len(truths) > 1 else "valid" if True in truths else "invalid"
        asked = {"claim": claim.text, "facts": {}}
        result, found = _ask(policy, asked)
        if answer_of(result) != expected:
            found.append(f"verdict: expected {expected}")
        elif expected == "open":
            found += _witnesses(result, worlds, claim)
        report.record(seed, text, asked, result, found)
    return report


def _claimable(name, args):
    return name[0] != "-" and all(re.fullmatch(r'-?\d+|[a-z]+|"\w*"', str(arg)) for arg in args)


def _consequences(result, worlds):
    expected = "ok" if worlds else "inconsistent"
    if answer_of(result) != expected:
        yield f"verdict: expected {expected}"
    elif worlds:
        for key, atoms in [
            ("certain", frozenset.intersection(*worlds)),
            ("possible", frozenset.union(*worlds)),
        ]:
            reported = reported_atoms(result["outputs"], key)
            if reported != atoms:
                yield f"decide: {key} lacks {set(atoms - reported)} and should not have {reported - atoms}"


def _witnesses(result, worlds, claim):
    for key in ("holds_when", "fails_when"):
        outputs = result[key]["outputs"] or {}
        world = reported_atoms(
            {name: {"settled": True, "value": value} for name, value in outputs.items()}, key
        )
        if world not in worlds or claims.holds(claim.formula, {"world": world}) != (key == "holds_when"):
            yield f"witness: {key} is not such a world"


def run_policy(suite, seed):
    rng = random.Random(f"{suite} {seed}")
    if suite in ("compiled", "lengths"):
        compare = compare_paths if suite == "compiled" else compare_lengths
        return compare(seed, rng, Report(), small_oracle, _attempt)
    if suite == "searching":
        return _searching(seed, rng)
    if suite != "language":
        with compiling_at_once() if zlib.crc32(str(seed).encode()) % 2 else nullcontext():
            return _annotated(suite, seed, rng)
    while True:
        text = random_program(rng)
        worlds = worlds_of(text)
        if worlds is not None:
            return compare_program(seed, text, worlds, rng)


def run_policies(suite, seeds):
    report = Report()
    for seed in seeds:
        report.add(run_policy(suite, seed))
    return report
