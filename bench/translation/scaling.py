"""How cost grows with the text. A stand-in, which is a few lines of code, plays the model."""

import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from asp_policy import ModelClient, Policy, translate
from asp_policy._llm.replies import read_reply
from asp_policy._llm.requests import Usage

_OPENING = (
    '# Benefits\n\n## Definitions\n\n"Veteran" means an employee with at least 10 years of service.\n\n'
)
_SECTION = (
    "## {n}. Benefit {n}\n\n{filler}\n\nA veteran gets benefit {n} if their score {n} is at least {limit}. "
    "Anyone else gets benefit {n} if their score {n} is more than {higher}.\n\n"
)
_FILLER = "This paragraph tells how the benefit came about, and whom to ask about it, at some length. " * 9


class StandIn(ModelClient):
    """Counts a token for four characters."""

    def __init__(self):
        super().__init__("stand-in", concurrency=1)

    def _ask(self, request):
        text = json.dumps(_reply(request.task, request.prompt))
        self._meter.add(Usage(1, 0, len(request._text()) // 4, len(text) // 4))
        return read_reply(request.reply, text)


def _reply(task, prompt):
    part = re.search(r"<(sentences-\w+)>\n(.*?)\n</\1>", prompt, re.DOTALL)[2]
    defining = re.findall(r'^(s\d+): "Veteran" means', part, re.MULTILINE)
    found = re.findall(r"^(s\d+): (A veteran|Anyone else) gets benefit (\d+) .* (\d+)\.$", part, re.MULTILINE)

    def entry(name, role, kind, text, sentence):
        return {
            "name": name,
            "role": role,
            "type": kind,
            "text": text,
            "defined_by": [],
            "used_in": [sentence],
        }

    def rule(name, sentence, code):
        return {"name": name, "kind": "rule", "sentences": [sentence], "assumption": "", "code": code}

    def settings(**values):
        return [{"name": name, "value": str(value)} for name, value in values.items()]

    if task == "VocabularyReply":
        entries = [entry("years", "input", "int 0..", "How many years of service?", s) for s in defining]
        for s, _, n, _ in found[::2]:
            entries.append(entry("veteran", "helper", "", "The employee is a veteran.", s))
            entries.append(entry(f"score_{n}", "input", "int 0..", f"What is the employee's score {n}?", s))
            entries.append(entry(f"benefit_{n}", "output", "bool", f"The employee gets benefit {n}.", s))
        return {"entries": entries, "vague": [], "timezone": "", "remove": []}
    if task == "DraftReply":
        rules = [rule("veteran", s, "veteran :- years(Y), Y >= 10.") for s in defining]
        for s, who, n, limit in found:
            test = f"veteran, S >= {limit}" if who == "A veteran" else f"not veteran, S > {limit}"
            rules.append(rule(f"{who} {n}", s, f"benefit_{n} :- score_{n}(S), {test}."))
        rest = re.findall(r"^(s\d+): This paragraph", part, re.MULTILINE)
        skipped = [{"sentence": s, "reason": "background", "note": ""} for s in rest]
        return {"rules": rules, "skipped": skipped, "remove": []}
    if task == "CasesReply":
        cases = [
            {"name": f"benefit {n}", "sentences": [s], "facts": settings(**{f"score_{n}": limit})}
            | {"expect": settings(**{f"benefit_{n}": "true"})}
            for s, _, n, limit in found[::2]
        ]
        return {"usual": settings(years=10), "cases": cases, "gaps": []}
    ids = re.findall(r"^(r\d+): ", prompt, re.MULTILINE)
    return {"findings": [{"id": name, "reason": "", "verdict": "matches"} for name in ids], "omitted": []}


@dataclass
class Cost:
    characters: int
    parts: int
    usage: Usage
    estimate: object


def cost(sections, drafts=3):
    text = _OPENING + "".join(
        _SECTION.format(n=n, filler=_FILLER, limit=n + 20, higher=n + 50) for n in range(1, sections + 1)
    )
    with tempfile.TemporaryDirectory() as folder:
        (document := Path(folder) / "benefits.md").write_text(text, "utf-8")
        options, steps = {"client": StandIn(), "drafts": drafts, "timeout": 600}, []
        estimate = translate(document, folder, estimate=True, **options).estimate
        result = translate(document, folder, progress=steps.append, **options)
        last = {"years": 10, f"score_{sections}": sections + 20}
        if any(q["sentences"] for q in result.questions) or not Policy.load(result.files["policy"]).verdict(
            f"benefit_{sections}", last
        ):
            raise AssertionError(f"the stand-in's translation is not sound:\n{result}")
    return Cost(len(text), sum(step.startswith("draft_1: part") for step in steps), result.usage, estimate)


def report(sizes):
    yield "| characters | parts | calls | tokens | times the tokens | estimated |\n" + "| --- " * 6 + "|"
    for sections in sizes:
        small = cost(sections)
        for each in small, cost(10 * sections):
            ratio = each.usage.tokens / small.usage.tokens
            figures = f"{each.characters:,} | {each.parts} | {each.usage.calls} | {each.usage.tokens:,}"
            yield f"| {figures} | {ratio:.1f} | {each.estimate} |"
