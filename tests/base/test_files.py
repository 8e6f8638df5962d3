import os
import random

import pytest

from asp_policy import Policy
from asp_policy._base.errors import LimitError
from asp_policy._base.files import decode, exact_text, normalise, read_file, span_at
from asp_policy._base.limits import Budget
from tests.model.sample_model import refusal

TEXT = "name: Zoë Müller’s café\nfee: “12 €” – Größe, ação\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")]
    + [("", name) for name in ("utf-8", "cp1252")],
)
def test_every_way_to_save_gives_the_same_text(mark, encoding, newline):
    assert decode((mark + TEXT.replace("\n", newline)).encode(encoding), "f") == TEXT


@pytest.mark.parametrize(
    "text",
    ["Muñoz", "São Paulo", "é", "Zoë!", "€", "naïve café", "ÿ", "Þórður", "“quotes”", "Größe", "“café”"],
)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-32"])
def test_a_short_name_is_read_rightly(text, encoding):
    assert decode(text.encode(encoding), "f") == text


@pytest.mark.parametrize(
    "text",
    [
        "", "a", "plain", "é", "😀", "∀§¤‰⌘☃", "MÃ¼ller â€™", "\x01\x02\x1b[2J\x7f", "\x80\x9f", "東京",
        "+/v8 as UTF-7 starts", "# coding: cp1252\né", "ÿþ", "\ufffd", "e\u0301\u0301",
    ],
)  # fmt: skip
def test_valid_utf8_is_always_utf8(text):
    assert decode(text.encode(), "f") == text


def test_the_reading_never_depends_on_how_a_text_looks():
    rng = random.Random(0)
    western = bytes(set(range(1, 256)) - set(b"\x81\x8d\x8f\x90\x9d")).decode("cp1252")
    for _ in range(1000):
        top = rng.choice([0x80, 0x250, 0x3000, 0xD800])
        text = "".join(chr(rng.randrange(1, top)) for _ in range(rng.choice([1, 2, 5, 40])))
        for encoding in "utf-8", "utf-8-sig", "utf-16", "utf-32":
            assert exact_text(text.encode(encoding), "f") == text
        text = "ñ " + "".join(rng.choices(western, k=rng.randrange(9)))
        data = text.encode("cp1252")
        if data.decode("utf-8", "ignore").isascii():
            assert exact_text(data, "f") == text
        else:
            assert "mixes encodings" in str(refusal(exact_text, data, "f"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_large_file_is_read_like_a_small_one(encoding):
    text = "a" * 11_000_000 + "Muñoz"
    assert decode(text.encode(encoding), "f").endswith("aMuñoz")


@pytest.mark.parametrize(
    ("data", "cause", "line"),
    [
        ("a\n、東京都".encode("shift_jis"), "not Windows-1252", 2),
        ("a\nMüller".encode("cp850"), "not Windows-1252", 2),
        (b"some text\nmore\0 text", "zero byte", 2),
        ("a\nb".encode("utf-16")[:-1], "zero byte", 1),
        ("without a mark".encode("utf-16-le"), "zero byte", 1),
    ],
)
def test_what_is_in_none_of_the_encodings_is_refused_with_its_line(data, cause, line):
    (problem,) = refusal(decode, data, "f").diagnostics
    assert cause in problem.message
    assert (problem.span.file, problem.span.line) == ("f", line)


@pytest.mark.parametrize(
    ("data", "line", "utf8_line"),
    [
        ("a\nSão Paulo\n".encode() + b"it\x92s", 3, 2),
        (b"Mu\xf1oz\r\n\xe9\r" + "€".encode(), 1, 3),
        ("São ".encode() + b"Mu\xf1oz", 1, 1),
        ("a\n".encode("utf-8-sig") + b"Mu\xf1oz", 2, 1),
        ("\ufffd\n".encode() + b"Mu\xf1oz", 2, 1),
    ],
)
def test_a_mix_of_encodings_is_refused_with_a_line_of_each(data, line, utf8_line):
    (problem,) = refusal(decode, data, "f").diagnostics
    assert "mixes encodings" in problem.message
    assert f"on line {utf8_line} " in problem.message
    assert problem.span.line == line


def test_a_pasted_byte_cannot_switch_a_refusal_off(tmp_path):
    text = '%@ input city: string\n%@ output ok: bool\nok :- not city("São Paulo").\n'
    (tmp_path / "p.lp").write_bytes(text.encode() + b"% the owner\x92s note\n")
    assert "mixes encodings" in str(refusal(Policy.load, tmp_path / "p.lp"))


def test_normalise():
    assert normalise("\ufeffa\r\nb\rc\n\x1a") == "a\nb\nc\n"
    assert normalise("a\x1ab") == "a\x1ab"


def test_a_span_stays_within_its_line():
    span = span_at("ab\ncde\nf", 4, "f", 9)
    assert (span.line, span.column, span.length, span.text) == (2, 2, 2, "cde")


def test_read_file(tmp_path):
    path = tmp_path / "f"
    assert "no such file" in str(refusal(read_file, path, 5))
    assert "cannot read" in str(refusal(read_file, tmp_path, 5))
    assert "cannot read" in str(refusal(read_file, "a\0b", 5))
    path.write_bytes(b"abc\r\n")
    assert read_file(path, 5) == "abc\n"
    assert "the limit is 4 bytes" in str(refusal(read_file, path, 4))


@pytest.mark.skipif(os.name == "nt", reason="needs devices and named pipes")
def test_files_that_never_end(tmp_path):
    assert "too large" in str(refusal(read_file, "/dev/zero", 2**20))
    os.mkfifo(tmp_path / "pipe")
    assert isinstance(refusal(read_file, tmp_path / "pipe", 10, Budget(0)), LimitError)
