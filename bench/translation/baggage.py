"""RuleArena's baggage rules, scored on its 100 totals: with no cases given, and with every fifth."""

import json
from decimal import Decimal

from asp_policy import Policy, PolicyError
from bench.translation.session import HERE, summary

NEEDS = "rulearena/problems.jsonl"


def _facts(problem):
    """As they are, but that a path cannot lead into a list of three numbers."""
    sides = ("length", "width", "height")
    bags = [bag | {"size": dict(zip(sides, bag["size"], strict=True))} for bag in problem["info"]["bag_list"]]
    return problem["info"] | {"bag_list": bags}


def _total(policy, problem):
    try:
        output = policy.decide(_facts(problem)).outputs.get("total", {})
    except PolicyError as failure:
        return f"an error ({failure.diagnostics[0].message})"
    if not output.get("settled"):
        return f"open, for lack of {', '.join(fact['name'] for fact in output.get('missing', ()))}"
    return output["value"] and Decimal(output["value"])


def report(session, data):
    problems = [json.loads(line) for line in (data / NEEDS).read_text("utf-8").splitlines()]
    given, rest = problems[::5], [problem for at, problem in enumerate(problems) if at % 5]
    cases = session.folder("given") / "past.jsonl"
    cases.write_text("".join(json.dumps(_facts(p) | {"total": p["answer"]}) + "\n" for p in given), "utf-8")
    document = data / "rulearena" / "reference_rules.txt"
    options = {
        "schema": HERE / "baggage.schema.json",
        "vocabulary": HERE / "baggage.vocabulary.lp",
        "name": "baggage",
    }
    with_cases = session.translate(document, cases.parent, cases=cases, **options)
    without = session.translate(document, session.folder("none"), **options)
    if session.is_waiting:
        return
    for title, result, scored in ("No cases given", without, problems), ("20 given", with_cases, rest):
        policy = Policy.load(result.files["policy"])
        wrong = [(p, total) for p in scored if (total := _total(policy, p)) != p["answer"]]
        yield f"{title}: {len(scored) - len(wrong)} of {len(scored)} totals are right. {result.past or ''}"
        yield from summary(result)
        for problem, total in wrong:
            journey = f"{problem['info']['customer_class']}, {problem['info']['routine']}"
            yield f"  {problem['id']} ({journey}): {total}, and not {problem['answer']}"
