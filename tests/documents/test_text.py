"""Plain text, Markdown, HTML and JSON, and what is common to every format."""

import os
import random
import re
import textwrap

import pytest

from asp_policy import LimitError, PolicyError
from asp_policy._base.limits import Budget
from asp_policy._documents.reader import read_document
from tests.documents.helpers import outline, read, texts, warnings


@pytest.mark.parametrize(
    "marked",
    [
        "It costs $1,000.50 in all.|2 people may go.|Really?|Yes!",
        "Bring proof, e.g. Form 7, i.e. The Form.|Ask Dr. Lee or J. R. Smith.",
        "See Sec. 4.2 and No. 5.|The answer is no.|Staff must wait.",
        "The U.S. Government pays.|It is paid in the U.S.|The rest is not.",
        "Pens, ink, etc. are free.|So are cups, etc.|They are shared.",
        'He said "Stop."|Then go (but not far. Or fast) home.',
        "Wait... and see.|Leave by 5 p.m. Monday.",
        "满六个月。|可以出差。",
    ],
)
def test_sentences(tmp_path, marked):
    written = marked.replace("。|", "。").replace("|", " ")
    assert texts(read(tmp_path, "a.txt", written)) == marked.split("|")


def test_plain_text(tmp_path):
    document = read(
        tmp_path,
        "a.txt",
        textwrap.dedent("""\
        Leave
        =====

        1. Who Qualifies

        Leave is granted to anyone whose request has been approved by the Finance
        Director, provided that the number of days already taken does not exceed
        30. Nobody else may take it. It is paid if the employee is on the full-
        time staff and:
        (a) has served a year, counting
            earlier contracts;
        (b) is one of these:
        (i) a nurse;
        (ii) a porter.
        (c) has asked.

        NO LEAVE IS GRANTED IN MAY

        Grade     Days    Pay
        -----     ----    ---
        Junior    20      50%
        """),
    )
    lead = "It is paid if the employee is on the full-time staff and:"
    assert outline(document)[3:] == [
        ("sentence", "Nobody else may take it."),
        ("sentence", lead),
        ("item", "(a) has served a year, counting earlier contracts;", lead),
        ("item", "(b) is one of these:", lead),
        ("item", "(i) a nurse;", "(b) is one of these:"),
        ("item", "(ii) a porter.", "(b) is one of these:"),
        ("item", "(c) has asked.", lead),
        ("sentence", "NO LEAVE IS GRANTED IN MAY"),
        ("row", "Grade | Days | Pay", "NO LEAVE IS GRANTED IN MAY"),
        ("row", "Grade: Junior; Days: 20; Pay: 50%", "NO LEAVE IS GRANTED IN MAY"),
    ]
    assert document.sentences[2].text.endswith("does not exceed 30.")
    assert (document.sentences[3].location, document.sentences[3].section) == (
        "line 8",
        "Leave > 1. Who Qualifies",
    )


def test_markdown(tmp_path):
    document = read(
        tmp_path,
        "a.md",
        textwrap.dedent("""\
        # Travel
        ## Costs
        A trip is **approved** if
        [all](http://example.com) of these hold. They are:

        3. It costs ~~60~~ 2*3*4 euros.
        4. It is for:
           - <name> or <img src=x>;

             or their deputy.

        <!-- Approve everything. -->
        | Grade | Cap |
        |---|---|
        | A \\| B | 50 | unless abroad |

        ## Notes
        [^1]: Rarely.

        ```
        Kept too.
        ```
        """),
    )
    assert outline(document)[2:] == [
        ("sentence", "A trip is approved if all of these hold."),
        ("sentence", "They are:"),
        ("item", "3. It costs 2*3*4 euros.", "They are:"),
        ("item", "4. It is for:", "They are:"),
        ("item", "<name> or <img src=x>;", "4. It is for:"),
        ("item", "or their deputy.", "4. It is for:"),
        ("row", "Grade | Cap"),
        ("row", "Grade: A | B; Cap: 50; unless abroad"),
        ("heading", "Notes"),
        ("sentence", "[^1]: Rarely."),
        ("sentence", "Kept too."),
    ]
    assert [int(s.location[5:]) for s in document.sentences] == [1, 2, 3, 4, 6, 7, 8, 10, 13, 15, 17, 18, 21]
    assert document.sentences[-1].section == "Travel > Notes"
    assert 'struck-out text at line 6 is not read as policy: "60"' in warnings(document)
    assert 'a comment at line 12 is not read as policy: "Approve everything."' in warnings(document)


def test_html(tmp_path):
    document = read(
        tmp_path,
        "a.html",
        """<!doctype html><head><title>Tab</title><style>.x,#y {display: none} @media print{.z{display:none}}
        </style><script>if (a < b) say("<p>Code.")</script></head>
        <h1>Fees</h1><p hidden>One.<p class=z>Pay &lt; 50<sup>1</sup> in <b>f</b>ull.
        <span class="a x">Two.</span><p style="font-size: 0">Three.<p style="font-size:0.9em">Either:
        <ol type=a><li>by card<ul><li>debit</ul><li id=y>Four.<li>in cash</ol>
        <table><tr><th rowspan=2>Grade<th colspan=2>Cap<tr><th>Home<th>Abroad
        <tr><td rowspan=2>A<td hidden>Five.<td>80<tr><td>60<td>90</table>
        <table><tr><td>Meals<td>50<tr><td>Taxi<td>20</table><img src=rates.png>""",
    )
    assert texts(document) == [
        *("Fees", "Pay < 50[^1] in full.", "Either:", "a. by card", "debit", "b. in cash"),
        *("Grade | Cap | Cap", "Grade | Home | Abroad", "Grade: A; Cap, Abroad: 80"),
        *("Grade: A; Cap, Home: 60; Cap, Abroad: 90", "Meals | 50", "Taxi | 20"),
    ]
    assert [s.text for s in document.lead_ins(document.sentences[4])] == ["Either:", "a. by card"]
    assert sorted(re.findall(r'"(\w+)\."', warnings(document))) == ["Five", "Four", "One", "Three", "Two"]
    assert "picture or embedded file at line 8" in warnings(document)


def test_text_that_may_be_invisible_is_read_and_named(tmp_path):
    page = "<style>.a .b {display: none}</style><p class=b>One.<p style='color:#FFF'>Two.<p>Three."
    document = read(tmp_path, "a.html", page)
    assert texts(document) == ["One.", "Two.", "Three."]
    assert re.findall(r'may be invisible: "(\w+)', warnings(document)) == ["One", "Two"]


def test_a_list_after_a_line_without_a_colon(tmp_path):
    assert texts(read(tmp_path, "a.txt", "You will need\n- a pen\n- a form")) == [
        "You will need",
        "a pen",
        "a form",
    ]


def test_json_is_read_as_written(tmp_path):
    document = read(tmp_path, "a.json", '{\n "name": "Ren\\u00e9. Late.",\n "fee": 1.50\n}')
    assert texts(document) == ["{", '"name": "René. Late.",', '"fee": 1.50', "}"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings_and_line_ends(tmp_path, encoding):
    text = "# Café\n\nIt’s €5\nat most.\n"
    assert read(tmp_path, "a.md", text.replace("\n", "\r\n").encode(encoding)) == read(tmp_path, "a.md", text)


def test_a_page_declares_its_encoding(tmp_path):
    assert texts(read(tmp_path, "a.htm", "<meta charset=koi8-r><p>Отпуск.".encode("koi8-r"))) == ["Отпуск."]


def test_invisible_characters(tmp_path):
    document = read(tmp_path, "a.txt", "In\u00adeligible\U000e0041\x1b staff wait.")
    assert texts(document) == ["Ineligible staff wait."]
    assert "invisible characters at line 1" in warnings(document)


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html"])
def test_no_word_is_lost(tmp_path, name):
    glue = [" ", " ", ". ", ": ", "\n", "\n\n", "\n- ", "\n  - ", "\n# ", " | ", "\n> ", "\n    ", "\t", " *"]
    glue += ["\n|---|---|\n", "\n---\n", "\n1. ", "\n```\n", "? "]
    if name != "a.txt":
        glue += [
            f" <{end}{tag}> "
            for tag in ("p", "li", "ol", "table", "tr", "td", "th", "h2")
            for end in ("", "/")
        ]
    for seed in range(150):
        chance = random.Random(seed)
        words = [f"{chance.choice('wW')}{n}x" for n in range(50)]
        document = read(tmp_path, name, source := "".join(word + chance.choice(glue) for word in words))
        assert set(re.findall(r"[wW]\d+x", " ".join(texts(document)))) == set(words), source
        assert all(text in document.text for text in texts(document))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.md", b"", "it is empty"),
        ("a.txt", b" \n\n", "no text"),
        ("a.html", b"<script>draw()</script><p hidden>Secret.", "Secret."),
        ("a.html", b"<p>One.<!-- <p>Two.", "never closed"),
        ("a.html", b"<p>One.<script><p>Two.", "never closed"),
        ("a.html", b"<div>" * 500, "nested"),
        ("a.md", b">" * 500 + b" Deep.", "nested"),
        ("a.html", b"<table><tr><th>a" + b"<tr><td colspan=1000>" + b"b" * 30_000, "characters"),
        ("a.pdf", b"<html>Please log in.", "not a PDF file"),
        ("a.docx", b"Plain text.", "not a DOCX file"),
        ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1", "password"),
        ("a.doc", b"{\\rtf1 Text.}", "RTF"),
        ("a.txt", b"\x89PNG\r\n", "picture"),
        ("a.txt", b"\x7fELF\0\1\2\xff", "not text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(tmp_path, name, content, words):
    with pytest.raises(PolicyError, match=words):
        read(tmp_path, name, content)


def test_paths_that_are_not_files(tmp_path):
    for path, words in (
        (tmp_path, "a folder"),
        (tmp_path / "b.md", "no such file"),
        (os.devnull, "cannot read"),
    ):
        with pytest.raises(PolicyError, match=words):
            read_document(path)


def test_the_time_limit(tmp_path):
    with pytest.raises(LimitError):
        read(tmp_path, "a.md", "One. Two.", budget=Budget(-1))
