import shutil

import pytest

from asp_policy import Policy, translate
from asp_policy._translate import run as run_module
from asp_policy._translate import voting
from tests.translate.scripts import EXAMPLES, replies

DOOR = "Members may enter. Guests may enter from the age of 16.\n"


@pytest.fixture
def door():
    """The script of the smallest document that has a threshold."""
    return {
        "entries": [
            {"name": "member", "role": "input", "type": "bool", "text": "Is the visitor a member?"},
            {"name": "age", "role": "input", "type": "int 0..", "text": "How old is the visitor?"},
            {"name": "admitted", "role": "output", "type": "bool", "text": "The visitor may enter."},
        ],
        "rules": [
            {"name": "members", "sentences": ["s1"], "code": "admitted :- member."},
            {"name": "guests", "sentences": ["s2"], "code": "admitted :- age(A), A >= 16."},
        ],
        "usual": {"member": False},
        "cases": [{"name": "at 16", "sentences": ["s2"], "facts": {"age": 16}, "expect": {"admitted": True}}],
    }


_ANALYSES = {}


def _once(analyse):
    """Most tests draft the same few policies, and analysing one is most of a run's work."""

    def remembered(policy, limit):
        key = analyse, policy.digest
        if key not in _ANALYSES:
            _ANALYSES[key] = analyse(policy, limit)
        return _ANALYSES[key]

    return remembered


@pytest.fixture
def run(scripted, tmp_path, monkeypatch):
    """Translates `door.md` into `out`, with a blank page unless `page`. `run.calls` are the last run's."""
    monkeypatch.setattr(Policy, "lint", _once(Policy.lint))
    monkeypatch.setattr(voting, "boundary_cases", _once(voting.boundary_cases))
    page_for = run_module.page_for

    def start(script, text=None, file="door.md", page=False, api="openai", **options):
        monkeypatch.setattr(run_module, "page_for", page_for if page else lambda *_: "blank")
        document = tmp_path / file
        if text is not None or not document.exists():
            document.write_text(text or DOOR, encoding="utf-8")
        server = scripted(script if callable(script) else replies(script))
        start.calls = server.calls
        return translate(document, start.out, client=server.client(api=api), **options)

    start.out = tmp_path / "out"
    return start


@pytest.fixture
def travel(tmp_path):
    """The worked example, as its first run left it."""
    return shutil.copytree(EXAMPLES / "travel", tmp_path / "travel")
