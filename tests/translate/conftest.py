import shutil

import pytest

from asp_policy import translate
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


@pytest.fixture
def run(scripted, tmp_path):
    """Translates `door.md` into `out`. `run.calls` are the calls of the last run."""

    def start(script, text=None, file="door.md", **options):
        document = tmp_path / file
        if text is not None or not document.exists():
            document.write_text(text or DOOR, encoding="utf-8")
        server = scripted(script if callable(script) else replies(script))
        start.calls = server.calls
        return translate(document, start.out, client=server.client(), **options)

    start.out = tmp_path / "out"
    return start


@pytest.fixture
def travel(tmp_path):
    """The worked example, as its first run left it."""
    return shutil.copytree(EXAMPLES / "travel", tmp_path / "travel")
