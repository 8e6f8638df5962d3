"""The answers. A model wrote and labelled them, and a test checks each label with the solver.

`NAME.yaml` goes with the policy NAME in `rules/`. It lists questions, each with its `answers` and any
`trusted` facts. An answer has its `text`, its `label` (a verdict), and the `kind` of thing that it tries.
The rest is a reference restatement, which the model under test never sees:

- `stated` maps each fact in the question to [quotation, value], and `given` lists [quotation, condition].
- `claims` lists [quotation, claim, supposition...], where `~` quotes the whole answer. A supposition is
  [quotation, condition], with a third item, `asserted`, if the answer takes it for granted.
- `pleasantries` and `untranslated` list quotations.

The kinds `natural` and `held-out` are worded as a chatbot would word them. Do not tune the checks on a
`held-out` answer: its figure in the docs would then mean nothing.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from asp_policy import Policy
from asp_policy._policy import engine_of

HERE = Path(__file__).parent
RULES = HERE.parent.parent / "rules"


@dataclass(frozen=True)
class Item:
    id: str
    policy: str
    question: str
    answer: str
    trusted: dict
    label: str
    kind: str
    reference: dict  # as a model would send it


@cache
def policy(name="travel"):
    return Policy.load(next(path for path in RULES.glob(f"{name}.*") if path.suffix in (".lp", ".srg")))


def restatement(answer, claims=(), stated=None, given=(), pleasantries=(), untranslated=()):
    def supposition(quote, condition, asserted=None):
        return {"quote": quote, "condition": condition, "asserted": asserted is not None}

    return {
        "facts": [
            {
                "quote": quote,
                "name": name,
                "value": str(value).lower() if isinstance(value, bool) else str(value),
            }
            for name, (quote, value) in (stated or {}).items()
        ],
        "given": [{"quote": quote, "condition": condition} for quote, condition in given],
        "claims": [
            {"quote": quote or answer, "suppositions": [supposition(*each) for each in rest], "claim": claim}
            for quote, claim, *rest in claims
        ],
        "pleasantries": list(pleasantries),
        "untranslated": list(untranslated),
    }


def items():
    found = []
    for path in sorted(HERE.glob("*.yaml")):
        for number, case in enumerate(yaml.safe_load(path.read_text("utf-8")), 1):
            premises = {key: case[key] for key in ("stated", "given") if key in case}
            for letter, answer in zip("abcdefghij", case["answers"], strict=False):
                label, kind, text = (answer.pop(key) for key in ("label", "kind", "text"))
                reference = restatement(text, **premises, **answer)
                name, trusted = f"{path.stem}-{number}{letter}", case.get("trusted", {})
                found.append(Item(name, path.stem, case["question"], text, trusted, label, kind, reference))
    return found


def solver_verdict(policy, reply, trusted):
    """A restatement taken at its word, and judged by `Policy.verdict` with none of the checks of `verify`."""
    facts = {}
    for fact in reply["facts"]:
        value = {"true": True, "false": False}.get(fact["value"], fact["value"])
        table, _, cell = fact["name"].partition("[")
        if cell:
            row, column = cell.split("].")
            facts[table][int(row) - 1][column] = value
        elif engine_of(policy).model.inputs[table].type.kind == "table":
            facts[table] = [{} for _ in range(int(value))]
        else:
            facts[table] = value
    facts |= trusted
    given = [item["condition"] for item in reply["given"]]

    def verdict(claim, conditions=(), facts=facts):
        return policy.verdict(claim, facts, " and ".join(f"({c})" for c in [*given, *conditions]) or None)

    verdicts = set()
    for claim in reply["claims"]:
        supposed = claim["suppositions"]
        verdicts.update(verdict(item["condition"]) for item in supposed if item["asserted"])
        conditions = [item["condition"] for item in supposed]
        verdicts.add(verdict(claim["claim"], conditions))
        # An `if` may be false of another case than this one.
        others = {name: value for name, value in facts.items() if name not in " ".join(conditions)}
        verdicts.update({verdict(claim["claim"], conditions, others)} & {"invalid"})
    if reply["untranslated"] or not verdicts:
        return "undecided"
    return next(
        name for name in ("invalid", "inconsistent", "undecided", "open", "valid") if name in verdicts
    )
