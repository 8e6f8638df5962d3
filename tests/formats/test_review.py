"""The questions and the saved answers of a policy written by hand, in the first release's format."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from asp_policy import amend
from asp_policy._base.limits import Budget
from asp_policy._review.records import read_questions


@pytest.mark.parametrize("file", ["trips.questions.yaml", "trips.answers.json"])
def test_every_answer_and_note_is_kept_and_gets_bound(tmp_path, file):
    folder = shutil.copytree(Path(__file__).parent / "v1" / "review", tmp_path / "copy")
    os.utime(folder / file)
    path = folder / "trips.questions.yaml"
    before = read_questions(str(path), Budget())
    assert [q.answer for q in before] == ["A system is down.", "yes", "accept", "reject"]
    assert amend(folder / "trips.lp", folder / file).open_questions == ()
    after = read_questions(str(path), Budget())
    assert tuple(replace(q, about=None, given=None) for q in after) == before
    assert all(q.about and q.given for q in after) and "# From finance." in path.read_text()
