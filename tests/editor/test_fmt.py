import codecs
import re
from pathlib import Path
from random import Random

import pytest
import yaml
from clingo.ast import ASTType, parse_string

from asp_policy import Policy, PolicyError
from asp_policy._base.limits import Budget
from asp_policy._editor.formatting import formatted
from asp_policy._model.loading import parse_model
from asp_policy._syntax.source import Source
from tests.commands import run_command
from tests.oracle.core_policies import core_policy
from tests.oracle.programs import random_program
from tests.seeds import seeds

ROOT = Path(__file__).parents[2]
RULES = sorted((ROOT / "rules").glob("*.lp"))
LOOSE, TIDY = '% café\na:-b( "é  x" ).\nb("é").\n', '% café\na :- b("é  x").\nb("é").\n'
TOKEN = re.compile(
    r'%\*[^*]*\*%|%.*|"(?:[^"\\]|\\.)*"|\d{4}-\d\d-\d\d|\d+\.\d+|#sum\+|#?[\w\']+|:[-~]|[<>!=]=|<>|\.\.|\*\*|\S'
)


def fmt(text):
    return formatted(Source("policy.lp", text), Budget())


def scrambled(text, rng):
    """Other white space between the tokens of statements and around the punctuation of declarations."""

    def respaced(found):
        if found[0].startswith("%@"):
            spread = lambda part: part[1] or rng.choice(["", " ", "\t "]) + part[0] + rng.choice(["", "  "])  # noqa: E731
            return rng.choice(["", "  "]) + re.sub(r'("[^"]*")|[(),]|:(?= )', spread, found[0])
        if found[0][0] == "%":
            return found[0]
        spaces = [" ", " ", "   ", "\t", "\n", "\n  ", " % a.  b\n", " %* c  ,\n d *% "]
        return found[0] + (rng.choice(spaces) if rng.random() < 0.3 else "")

    return TOKEN.sub(respaced, text)


def stock_program(text):
    """Stock clingo has no decimals and no leading zeros, so those literals become strings."""
    text = TOKEN.sub(lambda found: f'"{found[0]}"' if re.match(r"\d+[.-]\d", found[0]) else found[0], text)
    nodes = []
    parse_string(text, nodes.append)
    return [str(node) for node in nodes if node.ast_type != ASTType.Comment]


def words(text):
    """Every token, and every comment whole."""
    return [word.rstrip() for word in TOKEN.findall(text.replace("%@", ""))]


def declared(text):
    model = parse_model(text, Budget())
    items = [*model.inputs.values(), *model.outputs.values()]
    return [(r.name, r.kind, r.text) for r in model.rules], [(d.name, d.type, d.text) for d in items]


def assert_same(text):
    result = fmt(text)
    assert fmt(result) == result
    assert words(result) == words(text)
    assert stock_program(result) == stock_program(text)
    return result


def test_the_sample_policies_are_formatted():
    done = run_command("fmt", "--check", ROOT / "rules")
    assert (done.returncode, done.stdout) == (0, f"{len(RULES)} files needed no change.\n")


@pytest.mark.parametrize("path", [*RULES, ROOT / "tests/oracle/tricky.lp"], ids=lambda path: path.stem)
def test_samples_keep_their_meaning(path):
    text = path.read_text("utf-8")
    if path.stem == "tricky":
        text = "\n".join(
            line for line in text.split("\n") if not re.search("#external|#edge|#program|&\\w", line)
        )
    assert_same(scrambled(text, Random(0)))


@pytest.mark.parametrize("seed", seeds(15))
def test_random_policies_keep_their_meaning(seed):
    rng = Random(seed)
    try:
        assert_same(scrambled(random_program(rng), rng))
    except PolicyError as problem:  # a few are beyond what loads
        assert {diagnostic.code for diagnostic in problem.diagnostics} == {"unsupported"}
    text = scrambled(core_policy(rng).text, rng)
    try:
        before = declared(text)
    except PolicyError as problem:  # a blank line has strayed into a `domain`, and must stay there
        with pytest.raises(PolicyError) as again:
            declared(assert_same(text))
        assert [d.code for d in again.value.diagnostics] == [d.code for d in problem.diagnostics]
    else:
        assert declared(assert_same(text)) == before


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("", ""),
        ("%* a\n\n\n*%\n\n\nb.", "%* a\n\n\n*%\n\nb.\n"),
        ("  a:-b( X ,Y ),not  c,X<=Y .  ", "a :- b(X, Y), not c, X <= Y.\n"),
        ("1{a;b:c}1.:~a.[ 1@0,x ]", "1 { a; b : c } 1. :~ a. [1@0,x]\n"),
        ("a(2026 - 10 -  10,2026-10-10,1 ,500).", "a(2026 - 10 - 10,2026-10-10,1, 500).\n"),
        (
            "a :- b,\n% why\nS=#sum{\nX:p(X)\n}.",
            "a :- b,\n    % why\n    S = #sum {\n        X : p(X)\n    }.\n",
        ),
        ("a.   b.%  c \n\t%*  d\n   e *%", "a.   b. %  c\n%*  d\n   e *%\n"),
        ('#include"x.lp" .\n#const n=1.\n#show a/0 .', '#include "x.lp".\n#const n = 1.\n#show a/0.\n'),
        (
            ' %@input  t :table( a:int 0..,\n%@ b : date )"A  b"',
            '%@ input t: table(a: int 0..,\n%@   b: date) "A  b"\n',
        ),
        ('%@ rule  r "A\n%@  b ,c"  source"d"\na.', '%@ rule r "A\n%@  b ,c" source "d"\na.\n'),
        ("%@ input t:datetime 2026-01-31T09:00:00Z..", "%@ input t: datetime 2026-01-31T09:00:00Z..\n"),
        ("\n\na.\n\n\n\nb.\n\n", "a.\n\nb.\n"),
        ("\n\na :- b.\n\n\n%@ rule r\nb :- c.\n\n\nc.", "\n\na :- b.\n\n%@ rule r\nb :- c.\n\nc.\n"),
        ("%@ domain d\n:- a.\n \n\n:- b.", "%@ domain d\n:- a.\n\n:- b.\n"),
    ],
)
def test_layout(text, result):
    assert fmt(text) == result == fmt(result)


def test_the_warning_of_a_stray_full_stop_survives():
    text = "%@ input a: bool\n%@ output c: bool\nb :- a.\nc :- a.\n  b.\n"
    assert "full-stop" in [warning.code for warning in Policy.parse(fmt(text)).warnings]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (b"", "cp1252"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
def test_a_file_keeps_its_encoding_and_line_endings(tmp_path, mark, encoding, ending):
    (path := tmp_path / "a.lp").write_bytes(before := mark + LOOSE.replace("\n", ending).encode(encoding))
    assert run_command("fmt", "--check", path).returncode == 1 and path.read_bytes() == before
    assert run_command("fmt", path).returncode == 0
    assert path.read_bytes() == mark + TIDY.replace("\n", ending).encode(encoding)
    assert run_command("fmt", "--check", path).returncode == 0


@pytest.mark.parametrize("text", ["a:-b", "a:-(b.", "%@ input a bool\nb:-a.", "a:-b. %* open"])
def test_a_file_that_cannot_be_parsed_is_left_alone(tmp_path, text):
    (tmp_path / "a.lp").write_text(text)
    (tmp_path / "b.lp").write_text("a:-b.")
    done = run_command("fmt", ".", cwd=tmp_path)
    assert done.returncode == 2 and "a.lp:1:" in done.stderr
    assert [(tmp_path / name).read_text() for name in ("a.lp", "b.lp")] == [text, "a :- b.\n"]


@pytest.mark.parametrize(("part", "flags"), [("main/b.lp", []), ("lib/b.lp", ["--include-path", "lib"])])
def test_a_sign_off_is_never_voided(tmp_path, part, flags):
    texts = {"main/a.lp": '%@ output a:bool\n#include "b.lp".\n', part: "a:-not b. #defined b/0.\n"}
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert run_command("signoff", "main/a.lp", "--by", "owner_1", *flags, cwd=tmp_path).returncode == 0
    for name in texts:
        assert (
            "would void the sign-off `main/a.signoff.json`" in run_command("fmt", name, cwd=tmp_path).stdout
        )
    assert run_command("decide", "main/a.lp", "--require-signoff", *flags, cwd=tmp_path).returncode == 0
    (tmp_path / part).write_text("a:-1<2.")
    assert "formatted; the sign-off" in run_command("fmt", part, cwd=tmp_path).stdout


def test_the_hooks_commands_take_an_included_file(tmp_path):
    (tmp_path / "a.lp").write_text('%@ input b: bool\n%@ output a: bool\n#include "part.lp".\n')
    (tmp_path / "a.cases.yaml").write_text(
        "format: 1\ncases:\n  - {name: one, facts: {b: true}, outputs: {a: true}}\n"
    )

    def failing(text):
        (tmp_path / "part.lp").write_text(text)
        for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text()):
            files = ["part.lp"] * hook.get("pass_filenames", True)
            done = run_command(*hook["entry"].split()[1:], *hook.get("args", ()), *files, cwd=tmp_path)
            assert done.returncode in (0, 1), done.stderr
            yield from [hook["id"]] * done.returncode

    assert [*failing("a :- b.\n")] == []
    assert [*failing("a :- b.\na :- b, not b.\n")] == ["asppolicy-lint"]
    assert [*failing("a :- not b.\n")] == ["asppolicy-test"]
