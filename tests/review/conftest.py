"""A folder as `translate` leaves it, in which the chosen draft has the six-month boundary wrong."""

import json
import os
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from threading import Thread

import pytest
from click.testing import CliRunner

from asp_policy import Policy, amend
from asp_policy._base.limits import Budget
from asp_policy._cli.commands import main
from asp_policy._documents.reader import read_document
from asp_policy._review import records
from asp_policy._review.records import DraftRecord, OwnerQuestion, RuleRecord, SentenceRecord, option_for
from asp_policy._review.serving import Desk, ReviewServer
from asp_policy._signoff import document_digest

DOCUMENT = """\
# Travel

A trip that costs more than EUR 1,000 needs a good reason.

Nobody goes abroad in their first six months.

Be nice to `<img src=x>` and to everyone else.
"""
RIGHT = """\
%@ policy trips "Business trips"
%@ input cost: money(EUR) 0.. "What does the trip cost, in euros?"
%@ input good_reason: bool "Is there a good reason?"
%@ input abroad: bool "Does the trip cross a border?"
%@ input months: int 0..600 "How many full months has the traveller been employed?"
%@ output approved: bool "The trip is approved."
%@ output advance: money(EUR) "What is paid ahead."

%@ rule cost "A trip that costs more than EUR 1,000 needs a good reason."
refused :- cost(C), C > 1000, not good_reason.

%@ rule six_months "Nobody goes abroad in their first six months."
refused :- abroad, months(M), M < 6.

%@ assume closed_world "A trip that no rule refuses is approved."
approved :- not refused.
advance(@floor(C / 2, 2)) :- approved, cost(C).
"""
WRONG = RIGHT.replace("M < 6", "M <= 6")
FACTS = {"cost": "100.00", "good_reason": False, "abroad": True, "months": 6}
CASES = """\
# Drawn from the document.
format: 1
cases:
- name: five months
  confirmed: false
  facts: {cost: 100, good_reason: false, abroad: true, months: 5}
  outputs: {approved: false}
"""
QUESTIONS = (
    OwnerQuestion(
        "six",
        "disagreement",
        "Exactly six months: yes or no?",
        ("s3",),
        ("six_months",),
        facts=FACTS,
        output="approved",
        options=(option_for(False, ["draft_1"]), option_for(True, ["draft_2"])),
    ),
    OwnerQuestion("reason", "vague", "What is a good reason?", ("s2",), ("cost",), input="good_reason"),
    OwnerQuestion("world", "assumption", "Is a trip that no rule refuses approved?", rules=("closed_world",)),
)
ANSWERS = {"six": "yes", "reason": "A client asked for the visit.", "world": "accept"}


class Folder:
    def __init__(self, path):
        self.path, self.policy = path, path / "trips.lp"

    def fill(self):
        (self.path / "drafts").mkdir()
        texts = {
            "trips.lp": WRONG,
            "drafts/draft_1.lp": WRONG,
            "drafts/draft_2.lp": RIGHT,
            "trips.cases.yaml": CASES,
            "trips.questions.yaml": records.questions_text(QUESTIONS),
        }
        for name, text in (texts | {"trips.md": DOCUMENT}).items():
            (self.path / name).write_text(text)
        document = read_document(self.path / "trips.md")
        rules = (RuleRecord("cost", ("s2",), "faithful"), RuleRecord("six_months", ("s3",), "faithful"))
        covering = {rule.sentences[0]: (rule.name,) for rule in rules}
        sentences = tuple(
            SentenceRecord(
                s.id, s.text, s.section, s.location, covering.get(s.id, ()), "It is advice.", s.kind
            )
            for s in document.sentences
        )
        first = DraftRecord(
            "draft_1", "drafts/draft_1.lp", proved=True, cases_passed=1, cases_run=1, rules=rules
        )
        provenance = records.Provenance(
            records.DocumentRecord("trips.md", document.digest),
            "scripted",
            sentences=sentences,
            rules=rules,
            drafts=(replace(first, chosen=True), replace(first, name="draft_2", file="drafts/draft_2.lp")),
            files={name: records.text_digest(text) for name, text in texts.items()},
            extra={"kept": [1, None]},
        )
        (self.path / "trips.provenance.json").write_text(records.provenance_text(provenance))
        return self

    def edit(self, name, old, new):
        text = (self.path / name).read_text()
        assert old in text
        (self.path / name).write_text(text.replace(old, new))

    def settle(self):
        """The answers change the draft, so the assumption is confirmed again for the new one."""
        assert amend(self.policy, ANSWERS).open_questions == ("world",)
        assert amend(self.policy, {"world": "accept"}).open_questions == ()

    def snapshot(self):
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}

    def saved(self, answers=ANSWERS, **fields):
        """A file of answers as the page saves it."""
        document = {"path": "trips.md", "digest": document_digest(str(self.path / "trips.md"))}
        data = {
            "format": 1,
            "policy": Policy.load(self.policy).digest,
            "document": document,
            "answers": answers,
            "saved": datetime.now(UTC).isoformat(),
        }
        (path := self.path / "answers.json").write_text(json.dumps(data | fields))
        return path


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path).fill()


@pytest.fixture
def run():
    return lambda *arguments: CliRunner().invoke(main, list(map(os.fspath, arguments)))


@pytest.fixture
def serve():
    """Starts `review --serve` for a policy in a thread, and returns the server."""
    with ExitStack() as stack:

        def start(policy):
            server = stack.enter_context(ReviewServer(Desk(str(policy), None, Policy.load, Budget(60)), 0))
            Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start
