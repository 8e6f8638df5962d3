"""How much the checks in code catch when every reading is wrong in the same way. It calls no model.

Each answer that is not valid has its reference restatement spoilt in many small ways. A misreading counts if
the solver alone would then say `valid`, and it escapes if `verify` does too.
"""

import re
from collections import Counter
from copy import deepcopy

from asp_policy import PolicyError
from asp_policy._policy import engine_of
from asp_policy._verify.api import _case
from asp_policy._verify.evidence import Evidence
from asp_policy._verify.judging import judge
from asp_policy._verify.reading import ParsedRestatement, Restatement
from bench.answers import dataset
from bench.answers.dataset import items, solver_verdict


def verified(policy, question, answer, replies, trusted=None, given=None):
    """What `verify` gives if these are the model's replies."""
    asked, known = _case(policy, question, trusted, given, None)
    prose = Evidence(answer, asked.vocabulary)
    readings = [ParsedRestatement(Restatement.model_validate(reply), asked, prose) for reply in replies]
    return judge(policy, readings, known, None)


def _edited(reference, key, number, **changes):
    spoilt = deepcopy(reference)
    spoilt[key][number].update(changes)
    return spoilt


def _of_claims(item, model):
    reference = item.reference
    flags = [name for name, each in (model.inputs | model.outputs).items() if each.type.kind == "bool"]
    literals = [sign + name for name in flags for sign in ("", "not ")]
    for number, claim in enumerate(reference["claims"]):
        text, quote, supposed = claim["claim"], claim["quote"], claim["suppositions"]
        others = reference["claims"][:number] + reference["claims"][number + 1 :]
        yield "claim negated", _edited(reference, "claims", number, claim=f"not ({text})")
        yield "claim left out", reference | {"claims": others}
        yield "claim called a pleasantry", reference | {"claims": others, "pleasantries": [item.answer]}
        for other in others:
            yield "claim swept into another", reference | {"claims": [other | {"quote": item.answer}]}
        for part in text.split(" and ")[: 9 * (" and " in text)]:
            yield "claim weakened", _edited(reference, "claims", number, claim=part)
        for old, new in (" and ", " or "), (" = ", " <= "), (" = ", " >= "), (" > ", " >= "):
            if old in text:
                yield "claim weakened", _edited(reference, "claims", number, claim=text.replace(old, new))
        for literal in literals:
            yield "claim replaced", _edited(reference, "claims", number, claim=literal)
            added = [*supposed, {"quote": quote, "condition": literal, "asserted": False}]
            yield "condition added", _edited(reference, "claims", number, suppositions=added)
        for place, old in enumerate(supposed):
            condition = old["condition"]
            changes = [{"asserted": False}, {"condition": f"not ({condition})"}]
            changes += [{"condition": new} for new in [condition.replace(">=", ">"), *literals]]
            for change in changes:
                changed = [*supposed[:place], old | change, *supposed[place + 1 :]]
                yield "condition changed", _edited(reference, "claims", number, suppositions=changed)
    if reference["untranslated"]:
        clean = reference | {"untranslated": []}
        yield "claim called a pleasantry", clean | {"pleasantries": reference["untranslated"]}
        wide = [claim | {"quote": item.answer} for claim in reference["claims"]]
        yield "claim swept into another", clean | {"claims": wide}


def _of_facts(item, model):
    reference = item.reference
    figures = [figure.replace(",", "") for figure in re.findall(r"\d[\d,]*\d|\d", item.question)]
    for name, declared in model.inputs.items():
        kind = declared.type.kind
        values = {"bool": ["true", "false"], "enum": declared.type.members[:4]}.get(kind, [])
        values = [*figures, "1", "100"] if kind in ("int", "decimal") else values
        own = [fact for fact in reference["facts"] if fact["name"] == name]
        others = [fact for fact in reference["facts"] if fact["name"] != name]
        clauses = [clause for clause in re.split(r"[.,?] |\?| and ", item.question) if clause]
        for value in dict.fromkeys(values):
            for quote in [own[0]["quote"], item.question] if own else [*clauses, item.answer]:
                facts = [*others, {"quote": quote, "name": name, "value": value}]
                yield "fact changed" if own else "fact invented", reference | {"facts": facts}
    for number, given in enumerate(reference["given"]):
        yield (
            "fact changed",
            _edited(reference, "given", number, condition=given["condition"].replace(">=", ">")),
        )


def misreadings(chosen):
    """For each one that counts: its item, its kind, the reply, and whether it escapes."""
    for item in chosen:
        policy = dataset.policy(item.policy)
        model = engine_of(policy).model
        for kind, reply in [*_of_claims(item, model), *_of_facts(item, model)]:
            try:
                fooled = item.label != "valid" and solver_verdict(policy, reply, item.trusted) == "valid"
            except PolicyError:  # a value outside its type
                continue
            if fooled:
                yield (
                    item,
                    kind,
                    reply,
                    bool(verified(policy, item.question, item.answer, [reply], item.trusted)),
                )


def main():
    counted, escaped = Counter(), Counter()
    for item, kind, reply, escapes in misreadings([item for item in items() if item.label != "valid"]):
        counted[kind] += 1
        escaped[kind] += escapes
        if escapes:
            changed = [
                part for key, parts in reply.items() for part in parts if part not in item.reference[key]
            ]
            print(f"{item.id}: {item.answer!r}, {kind}: {changed}")
    for kind in sorted(counted):
        print(f"{kind}: {escaped[kind]} of {counted[kind]} escape")
    print(f"in all: {escaped.total()} of {counted.total()}")


if __name__ == "__main__":
    main()
