"""The labelled answers, and the command that measures a model on them."""

import json
from collections import Counter

from click.testing import CliRunner

from bench.answers.__main__ import main
from bench.answers.dataset import items, solver_verdict
from bench.answers.misreadings import misreadings, verified
from tests.loopback import Stop
from tests.verify.support import policy

ITEMS = items()
# Their reference restatements rest on arithmetic, a paraphrase or knowledge of the world.
BEYOND_THE_CHECKS = {
    "expense-2c", "expense-7b", "leave-6b", "leave-6c", "travel-10a", "travel-10b", "travel-11a",
    "travel-12a", "travel-13a",
}  # fmt: skip


def test_the_solver_gives_each_label():
    assert len({(item.question, item.answer) for item in ITEMS}) == len(ITEMS) >= 100
    for item in ITEMS:
        # A natural answer is labelled by its claims, since its asides are beyond the vocabulary.
        reference = item.reference | ({"untranslated": []} if item.kind == "natural" else {})
        verdict = solver_verdict(policy(item.policy), reference, item.trusted)
        if item.kind == "empty" and item.reference["claims"]:  # true, but no verdict of the policy's
            assert (verdict, item.label) == ("valid", "undecided"), item.id
        else:
            assert verdict == item.label, item.id


def test_the_checks_pass_each_reference_restatement_or_are_undecided():
    passed = Counter()
    for item in ITEMS:
        result = verified(policy(item.policy), item.question, item.answer, [item.reference], item.trusted)
        if item.kind in ("natural", "held-out"):
            assert result.verdict in (item.label, "undecided"), item.id
            passed[item.kind, item.label] += result.verdict == item.label
        else:
            assert result.verdict == ("undecided" if item.id in BEYOND_THE_CHECKS else item.label), item.id
    # The figures in docs/design/benchmarks.md#verify.
    assert passed == {("natural", "valid"): 40, ("natural", "invalid"): 9, ("held-out", "valid"): 14}


def test_misreadings_that_would_fool_the_solver_are_caught():
    chosen = [
        item
        for item in ITEMS
        if item.id in ("travel-1f", "travel-2b", "travel-3g", "mortgage-3b", "expense-7c")
    ]
    found = list(misreadings(chosen))
    assert len(found) > 20 and [(item.id, reply) for item, _, reply, escapes in found if escapes] == []


def test_the_command_counts_recall_and_errors(scripted):
    def script(call):
        (item,) = (
            item for item in ITEMS if item.id.startswith("travel-4") and f"\n{item.answer}\n" in call.text
        )
        return item.reference if item.label == "valid" else Stop("refusal")

    scripted(script)
    outcome = CliRunner().invoke(main, ["--only", "travel-4", "--json"])
    report = json.loads(outcome.stdout)
    assert [report[key] for key in ("wrong_valids", "not_valid", "recalled", "valid")] == [0, 1, 1, 1]
    assert outcome.exit_code == 0 and [row["verdict"] for row in report["rows"]] == ["valid", "error"]


def test_the_command_fails_on_a_wrong_valid(scripted, monkeypatch):
    right = next(item for item in ITEMS if item.id == "travel-1a")
    monkeypatch.setattr(
        "bench.answers.__main__.items", lambda: [type(right)(**vars(right) | {"label": "invalid"})]
    )
    scripted(lambda call: right.reference)
    outcome = CliRunner().invoke(main, [])
    assert outcome.exit_code == 1 and "wrong valids: 1 of 1" in outcome.stdout
