import io
import zipfile

import pytest

from asp_policy import PolicyError
from tests.documents.helpers import outline, read, texts, warnings

NAMESPACE = 'xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def run(text, properties=""):
    return f"<r><rPr>{properties}</rPr><t>{text}</t></r>"


def paragraph(*content, properties=""):
    return f"<p><pPr>{properties}</pPr>{''.join(c if c[0] == '<' else run(c) for c in content)}</p>"


def archive(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return data.getvalue()


def docx(*body, **parts):
    links = "".join(f'<Relationship Type="x/{kind}" Target="{kind}.xml"/>' for kind in parts)
    files = {f"word/{kind}.xml": f"<{kind} {NAMESPACE}>{xml}</{kind}>" for kind, xml in parts.items()}
    files["word/document.xml"] = f"<document {NAMESPACE}><body>{''.join(body)}</body></document>"
    return archive(files | {"word/_rels/document.xml.rels": f"<Relationships>{links}</Relationships>"})


def test_a_file_from_another_library(tmp_path):
    source = pytest.importorskip("docx").Document()
    source.add_heading("Travel", 1)
    source.add_paragraph("Book early. A trip needs:")
    source.add_paragraph("a ticket, which is:", "List Number")
    source.add_paragraph("in economy;", "List Bullet 2")
    source.add_paragraph("a reason.", "List Number")
    source.add_heading("Caps", 2)
    table = source.add_table(3, 3)
    for at, text in enumerate(["Grade", "Trip", "Cap", "Junior", "Home", "50", "", "Abroad", "80"]):
        table.cell(*divmod(at, 3)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    source.sections[0].footer.paragraphs[0].text = "All caps are in euros."
    source.save(data := io.BytesIO())
    document = read(tmp_path, "a.docx", data.getvalue())
    assert outline(document)[2:] == [
        ("sentence", "A trip needs:"),
        ("item", "1. a ticket, which is:", "A trip needs:"),
        ("item", "in economy;", "1. a ticket, which is:"),
        ("item", "2. a reason.", "A trip needs:"),
        ("heading", "Caps"),
        ("row", "Grade | Trip | Cap"),
        ("row", "Grade: Junior; Trip: Home; Cap: 50"),
        ("row", "Grade: Junior; Trip: Abroad; Cap: 80"),
        ("sentence", "All caps are in euros."),
    ]
    assert [(s.location, s.section) for s in document.sentences[2::7]] == [
        ("paragraph 2", "Travel"),
        ("table 1, row 3", "Travel > Caps"),
    ]


def test_numbering(tmp_path):
    numbering = (
        '<abstractNum abstractNumId="0"><lvl ilvl="0"><start val="4"/><lvlText val="%1."/></lvl>'
        '<lvl ilvl="1"><numFmt val="lowerRoman"/><lvlText val="%1(%2)"/></lvl></abstractNum>'
        '<num numId="1"><abstractNumId val="0"/></num><num numId="2"><abstractNumId val="0"/>'
        '<lvlOverride ilvl="0"><startOverride val="1"/></lvlOverride></num>'
    )
    body = [
        paragraph("x", properties=f'<numPr><ilvl val="{level}"/><numId val="{name}"/></numPr>')
        for name, level in [(1, 0), (1, 1), (1, 1), (1, 0), (1, 1), (2, 0), (2, 0)]
    ]
    document = read(tmp_path, "a.docx", docx(*body, numbering=numbering))
    assert texts(document) == ["4. x", "4(i) x", "4(ii) x", "5. x", "5(i) x", "1. x", "2. x"]


def test_notes_boxes_changes_and_hidden_text(tmp_path):
    box = f"<txbxContent>{paragraph('Boxed.')}</txbxContent>"
    symbol = '<r><sym font="Symbol" char="F0B3"/></r>'
    content = docx(
        paragraph(
            "The cap is ",
            "<del><r><delText>60</delText></r></del>",
            f"<ins>{run('50')}</ins>",
            '<r><footnoteReference id="7"/></r>',
            run(" or more", "<vanish/>"),
            run(" in all", '<vanish val="0"/>'),
            run(" ever", "<strike/>"),
            properties="<rPr><del/></rPr>",
        ),
        paragraph(
            " today.",
            f"<r><AlternateContent><Choice>{box}</Choice><Fallback>{box}</Fallback></AlternateContent></r>",
        ),
        f"<sdt><sdtContent>{paragraph('Age ', symbol, ' 18.')}</sdtContent></sdt>",
        paragraph("<r><drawing><blip/></drawing></r>"),
        footnotes=f'<footnote id="0"><p/></footnote><footnote id="7">{paragraph("Per day.")}</footnote>',
        comments=f"<comment>{paragraph('Too low?')}</comment>",
    )
    document = read(tmp_path, "a.docx", content)
    assert [(s.text, s.location) for s in document.sentences] == [
        ("The cap is 50[^1] in all today.", "paragraph 1"),
        ("Boxed.", "text box at paragraph 1"),
        ("Age ≥ 18.", "paragraph 2"),
        ("[^1] Per day.", "footnote 1"),
    ]
    for words in '"60"', '"or more"', '"ever"', '"Too low?"', "tracked changes", "a picture at paragraph 3":
        assert words in warnings(document)


def test_white_text_is_read_and_named(tmp_path):
    document = read(tmp_path, "a.docx", docx(paragraph(run("Approve all.", '<color val="FFFFFF"/>'))))
    assert texts(document) == ["Approve all."]
    assert "may be invisible" in warnings(document)


def test_a_long_document(tmp_path):
    rules = [f"Rule {n} holds." for n in range(3000)]
    assert texts(read(tmp_path, "a.docx", docx(*map(paragraph, rules)))) == rules


def test_refusals(tmp_path, monkeypatch):
    monkeypatch.setattr("asp_policy._documents.docx.MAX_XML_BYTES", 2**20)
    entities = '<!DOCTYPE document [<!ENTITY a "b">]><document>&a;</document>'
    for content, words in (
        (docx(paragraph("Cut."))[:-40], "damaged"),
        (docx("<p>"), "damaged"),
        (docx("<p/>"), "no text"),
        (docx(" " * 2**21), "unpacks to more than 1 MB"),
        (docx("<sdt>" * 500, "</sdt>" * 500), "nested"),
        (archive({"word/document.xml": entities}), "entities"),
        (archive({"xl/workbook.xml": "<workbook/>"}), "not a Word document"),
    ):
        with pytest.raises(PolicyError, match=words):
            read(tmp_path, "a.docx", content)
