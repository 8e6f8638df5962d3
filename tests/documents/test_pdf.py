import io
import re
import zlib
from pathlib import Path

import pytest

from asp_policy import PolicyError
from asp_policy._documents.reader import read_document
from tests.documents.helpers import outline, read, texts, warnings

SAMPLES = Path(__file__).parents[3] / "shared/data/bedrock"
SCAN = "q 612 0 0 792 0 0 cm /Im Do Q"
FILLER = "Every request is recorded by the office that receives it, in the order of its arrival."


def put(text, y, x=72, size=11, font="Plain", setup=""):
    escaped = re.sub(r"([()])", r"\\\1", text)
    return f"q BT {setup} /{font} {size} Tf {x} {y} Td ({escaped}) Tj ET Q\n"


def paragraph(*lines, top=700, x=72):
    return "".join(put(line, top - 14 * at, x) for at, line in enumerate(lines))


def pdf(*pages, entries=""):
    """A page is its drawing operators, or bytes that stand for them packed. Each page gets `entries`."""
    font = b"<</Type/Font/Subtype/Type1/Encoding/WinAnsiEncoding/BaseFont/%s>>"
    kids = " ".join(f"{6 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>".encode(),
        font % b"Helvetica",
        font % b"Helvetica-Bold",
        b"<</Subtype/Image/Width 1/Height 1/BitsPerComponent 8/ColorSpace/DeviceGray/Length 1>>\n"
        b"stream\nA\nendstream",
    ]
    for page in pages:
        packed = page if isinstance(page, bytes) else zlib.compress(page.encode("cp1252"))
        objects += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]%s/Contents %d 0 R/Resources"
            b"<</ExtGState<</Tint<</ca 0.4>>/Marker<</BM/Multiply>>>>"
            b"/Font<</Plain 3 0 R/Bold 4 0 R>>/XObject<</Im 5 0 R>>>>>>"
            % (entries.encode(), len(objects) + 2),
            b"<</Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream" % (len(packed), packed),
        ]
    data, table = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    end = b"xref\n0 %d\n%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n"
    return data + end % (len(objects) + 1, table, len(objects) + 1, len(data))


def test_sixty_pages_with_running_headers(tmp_path):
    pages = [
        put("Staff Handbook", 760)
        + paragraph(
            f"months have passed since event {n - 1}." if n > 1 else "It starts here.",
            FILLER,
            f"Under clause {n}, whoever has worked for the firm may ask for a refund of the reim-",
            "bursable part of the costs of a journey that was made for the firm, but only after six",
        )
        + put(f"Page {n} of 60", 40, 280)
        for n in range(1, 61)
    ]
    calls = []
    document = read(tmp_path, "a.pdf", pdf(*pages), progress=lambda *call: calls.append(call))
    assert calls == [(n, 60) for n in range(1, 61)]
    clauses = [s for s in document.sentences if s.text.startswith("Under clause")]
    assert [s.location for s in clauses] == [f"page {n}" for n in range(1, 61)]
    for n, clause in enumerate(clauses[:-1], 1):
        assert "the reimbursable part" in clause.text
        assert clause.text.endswith(f"only after six months have passed since event {n}.")
    assert (document.text.count("Staff Handbook"), document.text.count("of 60")) == (1, 0)
    assert document.warnings == ()


def test_lines_in_the_margin_that_differ_in_a_number_are_kept(tmp_path):
    rules = [f"The cap here is {cap} euros." for cap in (50, 51, 52)]
    document = read(tmp_path, "a.pdf", pdf(*(put(FILLER, 500) + put(rule, 60) for rule in rules)))
    assert set(rules) <= set(texts(document))


def test_headings_lists_tables_and_footnotes(tmp_path):
    first = (
        put("Travel", 700, size=16)
        + paragraph(FILLER, "A trip needs:", top=670)
        + put("•", 642, 80) + put("a ticket, which is:", 642, 100)
        + put("•", 628, 110) + put("in economy.", 628, 130)
        + put("Grade", 590, font="Bold") + put("Home", 590, 200, font="Bold")
        + put("Abroad", 590, 300, font="Bold")
        + put("Junior", 570) + put("staff", 556) + put("50", 570, 200) + put("80", 570, 300)
        + put("Senior", 536) + put("90", 536, 300)
        + put("The cap is 50", 490) + put("1", 494, 138, size=7) + put("unless the", 490, 146)
        + put("1", 103, size=5) + put("Per day.", 100, 76, size=8)
    )  # fmt: skip
    document = read(tmp_path, "a.pdf", pdf(first, put("Director agrees.", 700)))
    assert outline(document) == [
        ("heading", "Travel"),
        ("sentence", FILLER),
        ("sentence", "A trip needs:"),
        ("item", "a ticket, which is:", "A trip needs:"),
        ("item", "in economy.", "a ticket, which is:"),
        ("row", "Grade | Home | Abroad"),
        ("row", "Grade: Junior staff; Home: 50; Abroad: 80"),
        ("row", "Grade: Senior; Abroad: 90"),
        ("sentence", "The cap is 50[^1] unless the Director agrees."),
        ("sentence", "[^1] Per day."),
    ]
    assert [s.section for s in document.sentences[-2:]] == ["Travel", ""]


def test_drawn_bullets_and_rules(tmp_path):
    page = put("Bring:", 700) + put("a pen", 686, 90) + put("a form", 672, 90)
    page += "80 688 4 4 re f 80 674 4 4 re f 107 600 m 107 650 l S\n"
    page += put("Grade", 635) + put("Cap", 635, 110) + put("Junior", 615) + put("50", 615, 110)
    assert texts(read(tmp_path, "a.pdf", pdf(page))) == [
        *("Bring:", "a pen", "a form", "Grade | Cap", "Grade: Junior; Cap: 50")
    ]


def test_a_font_without_widths_keeps_double_digits(tmp_path):
    content = pdf(put("The fee is 100.", 700)).replace(b"Helvetica>", b"Unheardof>")
    assert texts(read(tmp_path, "a.pdf", content)) == ["The fee is 100."]


def test_two_columns(tmp_path):
    left = ["Requests are answered in turn, and"] * 20
    page = paragraph(*left) + paragraph("none is refused without a reason.", "Appeals are free.", x=320)
    assert texts(read(tmp_path, "a.pdf", pdf(page))) == [
        " ".join([*left, "none is refused without a reason."]),
        "Appeals are free.",
    ]


def test_hidden_text(tmp_path):
    page = put(FILLER, 700) + put("One.", 680, setup="1 g") + put("Two.", 660, setup="3 Tr")
    page += put("Three.", 900) + "60 590 200 30 re f\n" + put("White on black is read.", 600, setup="1 g")
    document = read(tmp_path, "a.pdf", pdf(page))
    assert texts(document) == [FILLER, "White on black is read."]
    assert 'hidden text at page 1 is not read as policy: "One.Two.Three."' in warnings(document)


def test_pages_that_may_have_lost_text_are_named(tmp_path):
    text = put(FILLER, 500)
    broken = bytes(range(60))
    pages = text, SCAN, SCAN, SCAN + "\n" + text, SCAN + "\n" + put("Seen.", 500, setup="3 Tr"), broken
    document = read(tmp_path, "a.pdf", pdf(*pages))
    assert texts(document) == [FILLER, FILLER, "Seen."]
    for words in "found on pages 2-3", "pictures on pages 4-5", "page 5 is a scan", "missing from page 6":
        assert words in warnings(document)


def test_a_stream_that_is_cut_short(tmp_path):
    packed = zlib.compress(paragraph(*(f"Rule {n * n} holds." for n in range(40))).encode())
    assert "page 2" in warnings(read(tmp_path, "a.pdf", pdf(put(FILLER, 700), packed[:-60])))


def test_refusals(tmp_path, monkeypatch):
    pypdf = pytest.importorskip("pypdf")
    monkeypatch.setattr("asp_policy._documents.pdf.MAX_STREAM_BYTES", 2**20)
    whole = pdf(put(FILLER, 700), put(FILLER, 600))
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(whole))
    writer.encrypt("secret")
    writer.write(locked := io.BytesIO())
    for content, words in (
        (pdf(SCAN, SCAN), "it is a scan"),
        (locked.getvalue(), "encrypted"),
        (whole[: len(whole) * 2 // 3], "damaged|cut short"),
        (whole.replace(b"8 0 R]", b"0 0 R]"), "lacks pages"),
        (b"%PDF-1.7\nnonsense", "damaged"),
        (pdf(" " * 2**21), "unpacks to more than 1 MB"),
    ):
        with pytest.raises(PolicyError, match=words):
            read(tmp_path, "a.pdf", content)


def test_a_wrong_extension(tmp_path):
    document = read(tmp_path, "a.txt", pdf(put(FILLER, 700)))
    assert texts(document) == [FILLER]
    assert "read as PDF" in warnings(document)


@pytest.mark.skipif(not SAMPLES.exists(), reason="the sample documents are not beside the project")
@pytest.mark.parametrize("name", ["leave_of_absence.pdf", "mortgage.pdf"])
def test_real_documents_against_another_library(name):
    pypdf = pytest.importorskip("pypdf")
    theirs = " ".join(page.extract_text() for page in pypdf.PdfReader(SAMPLES / name).pages)
    document = read_document(SAMPLES / name)
    assert len(document.text.split()) == len(theirs.replace("•", "").split())
    assert re.findall(r"\b\d+\b", document.text) == re.findall(r"\b\d+\b", theirs)
    # These files do not name their ligatures.
    assert "time" not in theirs
    assert " time " in document.text
    assert [warning.code for warning in document.warnings] == ["document-inferred"]


FEE = "All 111 will pay $500."


@pytest.mark.parametrize("size", [4, 11, 24])
@pytest.mark.parametrize(("right", "up"), [(0, 0), (0.03, 0), (-0.03, 0.02), (0.09, -0.09)])
def test_overprinted_lines_are_read_once(tmp_path, size, right, up):
    first, again = put(FEE, 700, size=size), put(FEE, 700 + up * size, 72 + right * size, size)
    rest = paragraph(FILLER, FILLER, top=600)
    for page in first + again + rest, first + again * 3 + rest, first + rest + again:
        assert texts(read(tmp_path, "a.pdf", pdf(page))) == [FEE, FILLER, FILLER]


def test_overprinted_letters_are_read_once(tmp_path):
    letters = "".join(f"({letter}) 530 ({letter}) 26 " for letter in "$500")
    page = f"BT /Plain 11 Tf 72 700 Td [(Pay ) {letters} (.)] TJ ET"
    assert texts(read(tmp_path, "a.pdf", pdf(page))) == ["Pay $500."]


@pytest.mark.parametrize("step", [14, 20, 28])
@pytest.mark.parametrize("markers", [("•", "•"), ("1.", "2."), ("(a)", "(b)")])
@pytest.mark.parametrize("drawn", ["in turn", "first", "last"])
def test_a_spaced_item_stays_whole(tmp_path, step, markers, drawn):
    items = [
        ("the journey was approved, before it began, by the Finance", "Director, or by", "Human Resources;"),
        ("it costs, with all fees and taxes that fall on it, at most", "500 euros", "in all"),
    ]
    marks = [put(marker, 600 - 4 * step * n, 80) for n, marker in enumerate(markers)]
    bodies = [
        "".join(put(line, 600 - step * (4 * n + at), 110) for at, line in enumerate(item))
        for n, item in enumerate(items)
    ]
    parts = {"first": marks + bodies, "last": bodies + marks}.get(
        drawn, [marks[0], bodies[0], marks[1], bodies[1]]
    )
    page = paragraph(*[FILLER] * 5, "A trip is paid if:") + "".join(parts) + put("Ask us.", 600 - 8 * step)
    assert outline(read(tmp_path, "a.pdf", pdf(page)))[6:] == [
        *(
            ("item", " ".join([marker, *item]).removeprefix("• "), "A trip is paid if:")
            for marker, item in zip(markers, items, strict=True)
        ),
        ("sentence", "Ask us."),
    ]


def test_a_bold_sentence_that_wraps_is_no_heading(tmp_path):
    lines = "Employees who travel abroad receive", "Finance Department approval and USD 50", "a day."
    page = "".join(put(line, 700 - 14 * at, font="Bold") for at, line in enumerate(lines))
    document = read(tmp_path, "a.pdf", pdf(page + paragraph(FILLER, FILLER, top=640)))
    assert outline(document)[0] == ("sentence", " ".join(lines))


def test_a_figure_that_is_covered_and_written_anew(tmp_path):
    page = put("The cap is 900 euros.", 700) + put(FILLER, 686) + "q 1 g 125 697 19 12 re f Q\n"
    document = read(tmp_path, "a.pdf", pdf(page + put("350", 700, 125.2)))
    assert texts(document) == ["The cap is 350 euros.", FILLER]
    assert 'not read as policy: "900"' in warnings(document)


@pytest.mark.parametrize(
    ("setup", "hides"),
    [
        ("", True),
        ("/Tint gs", False),
        ("/Marker gs", False),
        ("0 0 9 9 re W n", False),
        ("q /Tint gs Q", True),
    ],
)
def test_only_an_opaque_shape_hides_text(tmp_path, setup, hides):
    page = put(FEE, 700) + put(FILLER, 600) + f"q {setup} 60 690 300 30 re f Q"
    assert texts(read(tmp_path, "a.pdf", pdf(page))) == [FEE, FILLER][hides:]


def test_a_figure_that_is_set_right_stays_under_its_header(tmp_path):
    page = "".join(
        put(text, 700, x, font="Bold") for text, x in [("Grade", 72), ("Cap at home", 150), ("Abroad", 235)]
    )
    page += put("Board", 680) + put("70", 680, 203)
    assert texts(read(tmp_path, "a.pdf", pdf(page)))[1] == "Grade: Board; Cap at home: 70"


CAP = put("The cap is 900 350 euros.", 700)  # "900" reaches from 125.2 to 143.5
STRUCK = 'struck-out text at page 1 is not read as policy: "900"'


@pytest.mark.parametrize(
    "line",
    [
        "125 703 m 143.5 703 l S",
        "125 703 18.5 0.7 re f",
        "125 703 4 1.2 re 132 703 4 1.2 re 139 703 4 1.2 re f",
        " ".join(f"{x} 703 1.5 1.2 re f" for x in range(125, 143, 3)),
        "q /Pattern cs /Wave scn 125 701.5 18.5 3.7 re f Q",
        "125 702 m 143.5 702 l 125 704 m 143.5 704 l S",
        "72 300 m 400 300 l 143.5 703.5 m 125 703 l S",
        "q 1 0 0 RG 0.5 0 0 0.5 0 0 cm 2 w 250 1406 m 287 1406 l S Q",
    ],
)
@pytest.mark.parametrize("turn", ["", "0 1 -1 0 792 0 cm 1 0 0 1 0 -300 cm "])
def test_struck_out_text_is_left_out(tmp_path, line, turn):
    for page in f"{turn}{CAP} {line}", f"{turn}{line} {CAP}":
        document = read(tmp_path, "a.pdf", pdf(page))
        assert texts(document) == ["The cap is 350 euros."]
        assert [warning.code for warning in document.warnings] == ["document-left-out"]
        assert STRUCK in warnings(document)


@pytest.mark.parametrize("place", ["/QuadPoints[125 710 143 710 125 697 143 697]", "/Rect[125 697 143 710]"])
@pytest.mark.parametrize("rotation", [0, 90])
def test_text_under_a_strike_out_annotation_is_left_out(tmp_path, place, rotation):
    content = pdf(CAP, entries=f"/Rotate {rotation}/Annots[<</Subtype/StrikeOut{place}>>]")
    document = read(tmp_path, "a.pdf", content)
    assert texts(document) == ["The cap is 350 euros."]
    assert STRUCK in warnings(document)


@pytest.mark.parametrize(
    ("shape", "codes"),
    [
        ("125 698.5 m 143.5 698.5 l S", []),  # an underline
        ("125 700 18.5 0.7 re f", []),
        ("70 697 130 12 re S", []),  # a tight cell
        ("q 1 1 0 RG 9 w 125 703 m 143.5 703 l S Q", []),  # a highlight
        ("q 1 G 125 703 m 143.5 703 l S Q", []),
        ("20 703 m 590 703 l S", ["document-changes"]),
    ],
)
def test_other_lines_strike_nothing_out(tmp_path, shape, codes):
    document = read(tmp_path, "a.pdf", pdf(f"{shape} {CAP}"))
    assert texts(document) == ["The cap is 900 350 euros."]
    assert [warning.code for warning in document.warnings] == codes


def test_struck_out_lines_items_and_pages(tmp_path):
    page = paragraph("Trips are paid", "in first class", "in full.", "Bring:") + "72 689 m 131 689 l S\n"
    page += put("•", 640, 80) + put("a pen", 640, 100) + "100 643 m 128 643 l S\n"
    page += put("•", 626, 80) + put("a form", 626, 100)
    document = read(tmp_path, "a.pdf", pdf(page, put("Void.", 700) + "72 703 m 97 703 l S"))
    assert texts(document) == ["Trips are paid in full.", "Bring:", "a form"]
    assert [warning.code for warning in document.warnings] == ["document-left-out"] * 3


LEFT = "Staff may fly business class on flights of", "more than eight hours if a director agrees."
RIGHT = "Contractors may never fly business class,", "whatever the length of the flight."
IN_COLUMNS = [" ".join(LEFT), " ".join(RIGHT)]
CAPS = ["Grade | Cap", "Grade: Junior; Cap: 100", "Grade: Senior; Cap: 200"]


def caps(top, x, ruled):
    """A table whose second column starts at `x`."""
    rows = ("Grade", "Cap", "Bold"), ("Junior", "100", "Plain"), ("Senior", "200", "Plain")
    page = "".join(
        put(a, top - 18 * at, font=font) + put(b, top - 18 * at, x, font=font)
        for at, (a, b, font) in enumerate(rows)
    )
    return page + f"{x - 2} {top + 12} m {x - 2} {top - 41} l S\n" * ruled


def two_columns(top):
    return paragraph(*LEFT, top=top) + paragraph(*RIGHT, top=top, x=320)


@pytest.mark.parametrize(("x", "ruled"), [(108, True), (150, False), (150, True), (320, True), (540, False)])
def test_text_in_columns_is_no_row_of_a_table_beside_it(tmp_path, x, ruled):
    start = paragraph(*[FILLER] * 4, top=680)
    after = read(tmp_path, "a.pdf", pdf(start + caps(600, x, ruled) + two_columns(540)))
    assert texts(after)[4:] == [*CAPS, *IN_COLUMNS]
    assert {sentence.section for sentence in after.sentences} == {""}
    before = read(tmp_path, "a.pdf", pdf(start + two_columns(600) + caps(562, x, ruled)))
    assert texts(before)[4:] == [*IN_COLUMNS, *CAPS]


@pytest.mark.parametrize("rule", ["", "318 612 m 318 520 l S"])
def test_a_row_of_long_cells_stays_in_its_table(tmp_path, rule):
    page = paragraph(*[FILLER] * 4, top=680) + caps(600, 320, False) + two_columns(544) + rule
    assert texts(read(tmp_path, "a.pdf", pdf(page)))[-1] == "Grade: {}; Cap: {}".format(*IN_COLUMNS)


def test_a_framed_word_is_no_cell(tmp_path):
    document = read(tmp_path, "a.pdf", pdf(CAP + "124 697 21 13 re S"))
    assert outline(document) == [("sentence", "The cap is 900 350 euros.")]
