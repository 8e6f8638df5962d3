"""A heading needs no rule in a translation, so no rule may pass for one, in any format."""

import pytest

from tests.documents.helpers import outline, read
from tests.documents.test_docx import docx, paragraph, run
from tests.documents.test_pdf import FILLER, pdf, put

GUESSED = [
    ("a.txt", lambda line: f"{line}\n\n{FILLER}"),
    ("a.pdf", lambda line: pdf(put(line, 700, font="Bold") + put(FILLER, 670))),
    ("a.pdf", lambda line: pdf(put(line, 700, size=14) + put(FILLER, 670))),
    ("a.docx", lambda line: docx(paragraph(run(line, "<b/>")), paragraph(FILLER))),
]
MARKED = [
    ("a.txt", lambda line: f"# {line}\n\n{FILLER}"),
    ("a.md", lambda line: f"{line}\n---\n{FILLER}"),
    ("a.html", lambda line: f"<h1>{line}</h1>{FILLER}"),
    ("a.docx", lambda line: docx(paragraph(line, properties='<pStyle val="Title"/>'), paragraph(FILLER))),
]
RULES = ["Refunds require approval", "Smoking Prohibited", "Staff get 20 days", "Guests pay double."]
TOPICS = [
    "Prohibited items",
    "2.1 Scope and purpose",
    "TRAVEL EXPENSE POLICY",
    "Section 4 Sick Leave",
    "Who Qualifies?",
]


@pytest.mark.parametrize(("name", "write"), GUESSED + MARKED)
def test_a_first_line_that_reads_like_a_rule_is_a_sentence(tmp_path, name, write):
    for line in RULES:
        assert outline(read(tmp_path, name, write(line))) == [("sentence", line), ("sentence", FILLER)]
    for line in TOPICS:
        assert outline(read(tmp_path, name, write(line))) == [("heading", line), ("sentence", FILLER)]


@pytest.mark.parametrize(("name", "write"), GUESSED)
@pytest.mark.parametrize(
    "line", ["Directors Fly First Class", "Contractors fly economy", "Gäste zahlen doppelt"]
)
def test_a_doubtful_heading_opens_a_section_but_is_a_sentence(tmp_path, name, write, line):
    first, second = read(tmp_path, name, write(line)).sentences
    assert (first.kind, second.section) == ("sentence", line)


def test_a_short_first_line_that_runs_on(tmp_path):
    document = read(tmp_path, "a.txt", f"Senior Staff\nfly in business class.\n\n{FILLER}")
    assert outline(document)[0] == ("sentence", "Senior Staff fly in business class.")
