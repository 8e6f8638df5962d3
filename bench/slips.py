"""How many one-token slips in the example policies are caught at load: `python bench/slips.py [FOLDER]`.

A slip counts if, with the load checks switched off, it changes what `decide` gives on a sampled case: one of
the policy's own test cases, or a mixture of them. It is caught if loading refuses it or warns of it. The
script uses little but the public API, so that it also measures an earlier release, through `PYTHONPATH`.
"""

import json
import random
import re
import sys
import time
from collections import Counter
from contextlib import suppress
from importlib import import_module
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import yaml

from asp_policy import Policy, PolicyError

POLICIES = ["travel", "expense", "leave", "mortgage", "bike", "baggage", "airline", "rollout", "tax"]
SEARCHES = ["bike", "rollout"]
SLIPS_OF_A_KIND = 6  # in each policy
CASES = 16
TIMEOUT = 10

_NAME = re.compile(r"(?<![#@\w\"])(?!not\b)[a-z]\w*")
_ARGUMENT = r"(?:\w+|\"[^\"]*\")"
_TUPLE = re.compile(r"(?:#(?:sum\+?|m[a-z]+imize) *\{|;|\[)\s*[^,:;{}\[\]()]+((?:, *\w+)+) *(?=:[^-]|\])")


def names(code, rng):
    """A letter of a predicate or a constant is dropped, doubled, changed or swapped."""
    for found in _NAME.finditer(code):
        word, at = found[0], rng.randrange(len(found[0]))
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        other = rng.choice("abcdefghijklmnopqrstuvwxyz")
        slipped = head + rng.choice([tail, letter * 2 + tail, other + tail, tail[:1] + letter + tail[1:]])
        if slipped != word and _NAME.fullmatch(slipped):
            yield found.span(), slipped


def arities(code, rng):
    """An atom loses its last argument, or gains one."""
    for found in re.finditer(rf"(?<![@\w])[a-z]\w*\([^()]*?(, *{_ARGUMENT})?(\))", code):
        yield (found.span(1), "") if found[1] and rng.random() < 0.5 else (found.span(2), ",1)")


def quotes(code, rng):
    """An argument or a compared value gains its quotes, or loses them."""
    for found in re.finditer(
        r"(?:(?<=[(,;<>=])|(?<=[,;<>=] ))([a-z]\w*|\d+(?:\.\d+)?|\"\w+\")(?= *[,;).])", code
    ):
        yield found.span(), found[1].strip('"') if found[1][0] == '"' else f'"{found[1]}"'


def commas(code, rng):
    """A number is written with a comma, or a comma between literals becomes a full stop or goes."""
    for found in re.finditer(r"(?<![\w.-])\d+(?:(\.)\d+|()\d{3})\b", code):
        yield found.span(found.lastindex), ","
    for found in re.finditer(r"(?<=\)),(?= )", code):
        yield found.span(), rng.choice([".", ""])


def keys(code, rng):
    """The tuple of a sum or a cost loses one term of its key."""
    for found in _TUPLE.finditer(code):
        for term in re.finditer(r", *\w+", found[1]):
            yield (found.start(1) + term.start(), found.start(1) + term.end()), ""


KINDS = {"name": names, "arity": arities, "quote": quotes, "comma": commas, "key": keys}


def slips(text, rng):
    code = re.sub(r"%.*", lambda comment: " " * len(comment[0]), text)
    for kind, find in KINDS.items():
        edits = list(find(code, rng))
        for (start, end), new in rng.sample(edits, min(SLIPS_OF_A_KIND, len(edits))):
            yield kind, text.count("\n", 0, start), text[:start] + new + text[end:]


def sampled_cases(policy, path, rng):
    """Cases with their outcomes, from its case file and from mixing two of them."""
    written = yaml.load(path.read_text("utf-8"), yaml.BaseLoader)
    own = [{**(written.get("facts") or {}), **(case.get("facts") or {})} for case in written["cases"]]
    mixed = [
        {
            name: rng.choice([value, rng.choice(own).get(name, value)])
            for name, value in rng.choice(own).items()
        }
        for _ in range(CASES)
    ]
    cases = [typed(facts) for facts in (*rng.sample(own, min(len(own), CASES)), *mixed)]
    answered = ((facts, found) for facts in cases if (found := outcome(policy, facts)))
    return list(islice(answered, 3 if policy.name in SEARCHES else CASES))


def typed(value):
    if isinstance(value, dict):
        return {key: typed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [typed(inner) for inner in value]
    return json.loads(value) if re.fullmatch(r"true|false|null|0|-?[1-9]\d*", value) else value


def outcome(policy, facts):
    """What is decided, or for a search the cost of the best plan. None if that is an error."""
    with suppress(PolicyError):
        if policy.name in SEARCHES:
            result = policy.solve(facts, timeout=TIMEOUT).to_dict()
            return result["status"], [plan["cost"] for plan in result["solutions"]]
        result = policy.decide(facts, timeout=TIMEOUT).to_dict()
        return result["status"], {name: found.get("value", ...) for name, found in result["outputs"].items()}
    return None


def differs(policy, facts, before):
    after = outcome(policy, facts)
    return after != before and not (after and after[0] in ("undecided", "feasible"))  # cut short by the clock


def unchecked(text):
    try:
        reader = import_module("asp_policy._model.loading")
    except ImportError:  # the first release
        reader = import_module("asp_policy._language.reader")
    with patch.object(reader, "check_program"), suppress(PolicyError):
        return Policy.parse(text)
    return None


def is_caught(text):
    try:
        return bool(Policy.parse(text).warnings)
    except PolicyError as refusal:
        return refusal.diagnostics[0].code != "internal"


def measure(folder):
    """By kind, how many slips change a result and how many of those are caught. Prints the others."""
    changing, caught = Counter(), Counter()
    for name in (name for name in POLICIES if (folder / f"{name}.lp").exists()):
        rng, text = random.Random(name), (folder / f"{name}.lp").read_text("utf-8")
        if is_caught(text):
            raise SystemExit(f"{name}.lp does not load without a word")
        cases = sampled_cases(Policy.parse(text), folder / f"{name}.cases.yaml", rng)
        for kind, line, slipped in slips(text, rng):
            policy = unchecked(slipped)
            # A slip that breaks the syntax changes no result, as there is none.
            if policy and any(differs(policy, facts, before) for facts, before in cases):
                changing[kind] += 1
                if is_caught(slipped):
                    caught[kind] += 1
                else:
                    print(f"missed {name}.lp:{line + 1} ({kind}): {slipped.splitlines()[line].strip()}")
        print(f"{name}: done after {time.process_time():.0f} s of CPU", flush=True)
    return changing, caught


def main():
    changing, caught = measure(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "rules")
    for kind in KINDS:
        print(f"{kind}: {caught[kind]} of {changing[kind]}")
    print(f"all: {caught.total()} of {changing.total()}, {caught.total() / changing.total():.1%}")


if __name__ == "__main__":
    main()
