import io
import os
import sys

import pytest
import yaml

from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget
from asp_policy._model import fact_text
from asp_policy._model.fact_text import load_facts, parse_setting
from asp_policy._syntax import json_data
from tests.model.sample_model import MODEL, refusal, written


@pytest.fixture(params=["libyaml", "python"])
def load(request, tmp_path, monkeypatch):
    if request.param == "python":
        monkeypatch.delattr(yaml, "CSafeLoader", raising=False)

    def load(name, text, encoding="utf-8", seconds=30):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return written(load_facts(str(tmp_path / name), MODEL, Budget(seconds)))

    return load


@pytest.mark.parametrize("name", ["f.json", "f.YAML", "f.txt"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_numbers_are_exact_in_any_file(load, name, encoding):
    text = '{"amount": 12345678901234567890.01,\r\n "code": "Zoë", "abroad": null, "months": 1e2}\r\n'
    assert load(name, text, encoding) == {"amount": "12345678901234567890.01", "code": "Zoë", "months": 100}


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("abroad: NO\nstatus: no\ncode: NO", {"abroad": False, "status": "no", "code": "NO"}),
        ("abroad: Yes\norder: off", {"abroad": True, "order": False}),
        ("months: 010\ncode: 1.10", {"months": 10, "code": "1.10"}),
        ("code: 1:30\nextras: [no]", {"code": "1:30", "extras": ["no"]}),
        ("code: 2026-01-31\ndue: 2026-01-31", {"code": "2026-01-31", "due": "2026-01-31"}),
        ("code: ~\nabroad:\nextras: null\ndebts: []", {"debts": []}),
        ("code: 'null'", {"code": "null"}),
        ("code: !!str null", {"code": "null"}),
        ("amount: 1.234,50 € # net", {"amount": "1234.50"}),
        ("---\n{abroad: true,}\n---\n", {"abroad": True}),
        ("# nothing is known\n", {}),
        (
            "debts:\n- &first {kind: no, paid: no}\n- *first\n- {paid: yes, <<: *first}",
            {"debts": [{"kind": "no", "paid": False}] * 2 + [{"kind": "no", "paid": True}]},
        ),
    ],
)
def test_yaml_scalars_are_read_by_their_declared_type(load, text, facts):
    assert load("f.yaml", text) == load("f", text) == facts


@pytest.mark.parametrize(
    ("name", "text", "words", "line"),
    [
        (
            "f.json",
            '{"code": "{",\n"debts": [{"paid": true}, {"paid": true}],\n"c\\u006fde": 1}',
            "on line 1",
            3,
        ),
        ("f.json", '{"debts": [\n{"paid": true, "paid": true}]}', "`paid` is a duplicate", 2),
        ("f.json", '{"abroad": true,}', "trailing comma", 1),
        ("f.json", '{\n// why\n"abroad": true}', "no comments", 2),
        ("f.txt", "{“abroad”: true}", "straight double quotes", 1),
        ("f.json", '{"abroad": True}', "true, false and null", 1),
        ("f.json", '{"amount": 1,234}', "no grouping", 1),
        ("f.json", '{"abroad": true', "ends too soon", 1),
        ("f.json", "{}\n{}", "one case", 2),
        ("f.json", "```json\n{}\n```", "code fence", 1),
        ("f.json", '{"amount": 1e9999999999999999999999}', "100 digits", 1),
        ("f.json", '{"amount": 1e999999999}', "100 digits", None),
        ("f.json", '{"amount": ' + "1" * 5000 + "}", "100 digits", None),
        ("f.json", '{"amount": NaN}', "`amount` is NaN", None),
        ("f.json", "[]", "must map names to values", None),
        ("f.json", " \n", "is empty", None),
        ("f.json", "[" * 200_000, "nested more than", 1),
        ("f.yaml", "[" * 200_000, "nested more than", 1),
        ("f.yaml", "- " * 200_000, "nested more than", 1),
        ("f.yaml", "abroad: yes\norder: no\n'abroad': no", "first on line 1", 3),
        ("f.yaml", "abroad: yes\n---\nabroad: no", "second YAML document", 2),
        ("f.yaml", "debts:\n\t- paid: no", "indent with spaces", 2),
        ("f.yaml", "code: “A1”", "curly quotes", 1),
        ("f.yaml", "code: a\ncode2: \x01", "not allowed", 2),
        ("f.yaml", "code: !!python/name:os.getcwd", "`!!python/name:os.getcwd` is not allowed", 1),
        ("f.yaml", "extras: &a [*a]", "alias `*a`", 1),
        ("f.yaml", "[a]: 1", "a key must be a name", 1),
        ("f.yaml", "months: 1:30", "`months`", None),
        ("f.yaml", "abroad: 'no'", "without quotes", None),
        ("f.yaml", "abroad:true", "must map names to values", None),
        ("f.yaml", "debts: [{monthly: 1,234}]", "`234`", None),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_bad_files(load, name, text, words, line):
    (problem,) = refusal(load, name, text).diagnostics
    assert words in str(problem)
    assert (problem.span and problem.span.line) == line


def test_an_alias_bomb_is_refused(load):
    lines = ["a0: &a0 [x, x]", *(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]" for n in range(60))]
    assert "aliases expand" in str(refusal(load, "f.yaml", "\n".join(lines)))


def test_brackets_in_text_are_not_nesting(load):
    assert load("f.json", '{"code": "\\"' + "[" * 999 + '"}') == {"code": '"' + "[" * 999}


def test_limits(load, monkeypatch):
    for name in ("f.json", "f.yaml"):
        assert isinstance(refusal(load, name, '{"months": 1}', seconds=-1), LimitError)
    monkeypatch.setattr(json_data, "MAX_VALUES", 2)
    assert "2 values" in str(refusal(load, "f.json", "[1, 2, 3, 4]"))
    monkeypatch.setattr(fact_text, "MAX_FACTS_BYTES", 5)
    assert "too large" in str(refusal(load, "f.yaml", "months: 1"))


def test_standard_input(monkeypatch):
    data = "abroad: no\r\n".encode("utf-16")
    reading, writing = os.pipe()
    os.write(writing, data)
    os.close(writing)
    for stream in (open(reading), io.TextIOWrapper(io.BytesIO(data))):  # noqa: SIM115
        with stream:
            monkeypatch.setattr(sys, "stdin", stream)
            assert load_facts("-", MODEL, Budget()) == {"abroad": False}


@pytest.mark.parametrize(
    ("setting", "facts"),
    [
        ("code=007", {"code": "007"}),
        ("code=a=b # c", {"code": "a=b # c"}),
        ('code=""', {"code": ""}),
        ('code="null"', {"code": "null"}),
        ("code=null", {}),
        ("abroad = No", {"abroad": False}),
        ("status=no", {"status": "no"}),
        ("amount=1,234.50", {"amount": "1234.50"}),
        ("extras=meal, wifi", {"extras": ["wifi", "meal"]}),
        ("extras=[wifi, no]", {"extras": ["wifi", "no"]}),
        ('extras=["wifi"]', {"extras": ["wifi"]}),
        ("extras=[]", {"extras": []}),
        ('debts=[{"monthly":1.10}]', {"debts": [{"monthly": "1.10"}]}),
        ("debts=[{kind: no, paid: no}]", {"debts": [{"kind": "no", "paid": False}]}),
    ],
)
def test_settings(setting, facts):
    assert written(dict([parse_setting(setting, MODEL)])) == facts


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("abroad", "NAME=VALUE"),
        ("abraod=true", "did you mean `abroad`"),
        ("approved=true", "is an output"),
        ("extras=", "extras=[]"),
        ("extras=[wifi", "--set extras"),
        ("debts=[\udcff]", "not valid YAML"),
    ],
    ids=ascii,
)
def test_bad_settings(setting, words):
    assert words in str(refusal(parse_setting, setting, MODEL))
