import os

import pytest

from asp_policy._base.errors import LimitError
from asp_policy._base.files import decode, normalise, read_file, span_at
from asp_policy._base.limits import Budget
from tests.language.sample_model import refusal

TEXT = "name: Zoë Müller’s café\nfee: “12 €” – Größe, ação\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")]
    + [("", name) for name in ("utf-8", "utf-16-le", "utf-16-be", "cp1252")],
)
def test_every_way_to_save_gives_the_same_text(mark, encoding, newline):
    assert decode((mark + TEXT.replace("\n", newline)).encode(encoding), "f") == TEXT


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("é\n".encode() + "é".encode("cp1252"), "other parts of the file are"),
        ("a\nМосква".encode("cp1251"), "neither UTF-8 nor Windows-1252"),
        ("a\n東京都の規則".encode("shift_jis"), "not UTF-8|neither"),
        ("a\nMüller café".encode("mac_roman"), "neither UTF-8 nor Windows-1252"),
        ("a\ncafé".encode("cp850"), "neither UTF-8 nor Windows-1252"),
        ("a\nWrocław".encode("cp1250"), "neither UTF-8 nor Windows-1252"),
        (b"\xef\xbb\xbfa\n\xe9", "starts as UTF-8"),
        ("a\nb".encode("utf-16")[:-1], "starts as UTF-16"),
        (b"some text\nmore\0 text", "zero byte"),
    ],
)
def test_bytes_that_could_be_misread_are_refused_with_their_line(data, cause):
    (problem,) = refusal(decode, data, "f").diagnostics
    assert any(words in problem.message for words in cause.split("|"))
    assert (problem.span.file, problem.span.line) == ("f", 2)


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
