"""Plants the same mistakes in every model-written draft, and sees what becomes of each."""

import re
from collections import Counter
from dataclasses import replace
from unittest.mock import patch

import yaml

from asp_policy import Policy
from asp_policy._documents.reader import read_document
from asp_policy._translate.drafting import Drafter
from asp_policy._translate.writing import write_policy
from bench.translation.session import HERE, summary

DOCUMENT, VOCABULARY = HERE / "hire.md", HERE / "hire.vocabulary.lp"
_STATEMENT = re.compile(r"(?:%@[^\n]*|(?:[^.]|\.[.\d])+\.)\s*")
_OTHER_SIDE = {">=": ">", ">": ">=", "<=": "<", "<": "<="}


def planted(rules, mistakes):
    """The rules with the mistakes in their code. Their sentences stay as they are."""
    tables = dict(mistake["plant"] for mistake in mistakes if mistake["kind"] == "table")
    swapped = (re.sub(r"\w+_table", lambda name: tables.get(name[0], name[0]), rule.code) for rule in rules)
    codes = [[statement.strip() for statement in _STATEMENT.findall(code)] for code in swapped]
    for mistake in mistakes:
        if mistake["kind"] == "exception":
            codes = _never(codes, mistake["plant"][0])
        elif mistake["kind"] != "table":
            codes = [
                [_moved(statement, mistake["words"], *mistake["plant"]) for statement in code]
                for code in codes
            ]
    return tuple(replace(rule, code="\n".join(code)) for rule, code in zip(rules, codes, strict=True) if code)


def _moved(statement, words, name, number=None):
    """The input's limit on its other side; or with a `number`, that in the limit's place."""
    if not (bound := re.search(rf"\b{name}\((\w+)\)", statement)):
        return statement
    if not number and re.search(r"\d+", words)[0] not in statement:  # another clause reads the input too
        return statement

    def moved(found):
        return (
            f"{bound[1]} {found[1]} {number}" if number else f"{bound[1]} {_OTHER_SIDE[found[1]]} {found[2]}"
        )

    # It may be the input that is converted, as in `M / 12.0 >= 2`.
    scale = r"(?: ?/ ?[\d.]+)?" * bool(number)
    return re.sub(rf"\b{bound[1]}{scale} ?([<>]=?) ?(\d+(?:\.\d+)?(?: ?\* ?\d+)*)", moved, statement)


def _never(codes, name):
    """As if the atom never held. A helper that only it derived goes too."""

    def without(statement):
        statement = re.sub(rf",\s*not {name}\b|\bnot {name}\s*,\s*|\s*:-\s*not {name}(?=\.)", "", statement)
        return (
            None if re.search(rf"(?:^%@ helper |:-.*(?<![\w(])){name}\b", statement, re.DOTALL) else statement
        )

    def heads(codes):
        return {re.match(r"\w*", statement)[0] for code in codes for statement in code}

    left = [list(filter(None, map(without, code))) for code in codes]
    for helper in sorted(heads(codes) - heads(left) - {""}):
        left = _never(left, helper)
    return left


def _is_right(policy, mistake):
    output = policy.decide(mistake["facts"]).outputs.get(mistake["output"], {})
    return bool(output.get("settled")) and output["value"] == mistake["right"]


def _points_at(question, mistake, sentence):
    is_named = mistake["kind"] == "exception" and f"`{mistake['plant'][0]}`" in question["text"]
    return is_named or sentence in question["sentences"] or question["output"] == mistake["output"]


def _run(session, number, mistakes):
    """The result, and for each mistake how many drafts it made wrong."""
    repaired, took = Drafter.repaired, Counter()

    def planting(drafter, draft, *, is_new, **options):
        """A draft is first made sound, so that the planted mistakes are the only difference."""
        sound = repaired(drafter, draft, is_new=is_new, **options)
        if not is_new or not hasattr(sound, "policy"):
            return sound
        rules = planted(sound.draft.rules, mistakes)
        policy = Policy.parse(write_policy(drafter._job, drafter._vocabulary, rules).text)
        took.update(m["words"] for m in mistakes if _is_right(sound.policy, m) and not _is_right(policy, m))
        return repaired(drafter, replace(sound.draft, rules=rules), is_new=True, **options)

    with patch.object(Drafter, "repaired", planting):
        return session.translate(DOCUMENT, session.folder(f"planted_{number}"), vocabulary=VOCABULARY), took


def report(session):
    runs = yaml.safe_load((HERE / "mistakes.yaml").read_text("utf-8"))
    results = [_run(session, number, mistakes) for number, mistakes in enumerate(runs, 1)]
    if session.is_waiting:
        return
    sentences, counts = read_document(DOCUMENT).sentences, Counter()
    for mistakes, (result, took) in zip(runs, results, strict=True):
        yield from summary(result)
        policy = Policy.load(result.files["policy"])
        for mistake in mistakes:
            sentence = next(s.id for s in sentences if mistake["words"] in s.text)
            doubts = (q for q in result.questions if q["kind"] in ("mismatch", "case", "disagreement"))
            if took[mistake["words"]] < sum(draft["survived"] for draft in result.drafts):
                fate = "not planted in every draft"
            elif _is_right(policy, mistake):
                fate = "repaired"
            elif any(_points_at(question, mistake, sentence) for question in doubts):
                fate = "asked about"
            else:
                fate = "missed"
            counts[fate] += 1
            yield f"  {mistake['kind']}, {mistake['output']}: {fate}"
    yield "; ".join(
        f"{fate}: {counts[fate]}" for fate in {"repaired": 0, "asked about": 0, "missed": 0} | counts
    )
