"""Text that clingo would misread, crash on or never finish."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._base.limits import MAX_NESTING, MAX_POLICY_BYTES, Budget
from asp_policy._model.loading import parse_model
from tests.model.policy_support import assert_refused, errors, marked, read

STEPS = "compute it in steps, in several rules"
NO_THEORY = "write plain arithmetic and aggregates: they are exact for numbers of any size"
NO_CODE = "a policy never runs code; compute the value outside and pass it in as an input"


@pytest.mark.parametrize(
    ("text", "message", "advice"),
    [
        ("a.\np(«“»A1”).", "a rule cannot hold `“` (left double quotation mark, U+201C)", 'type `"` instead'),
        (
            "a :-«\u00a0»a.",
            "a rule cannot hold an invisible no-break space (U+00A0)",
            "type an ordinary space instead",
        ),
        ("a«\u200b».", "a rule cannot hold an invisible zero width space (U+200B)", "delete it"),
        ('p("é") :- 1 «≤» 2.', "a rule cannot hold `≤` (less-than or equal to, U+2264)", "type `<=` instead"),
        ("a«，»b.", "a rule cannot hold `，` (fullwidth comma, U+FF0C)", "type `,` instead"),
        (
            "caf«é».",
            "a rule cannot hold `é` (latin small letter e with acute, U+00E9)",
            "names use only a-z, A-Z, digits and `_`; other text goes in a string or a comment",
        ),
        ("a. % «\0» b.", "the policy holds a zero byte", "delete it"),
        ('p("«\ud800»").', "the policy holds half of a character (U+D800)", "delete it"),
        (
            "«asp» 1 0 0\n0\n",
            "this is a ground program in the aspif format, not a policy",
            "load the program that it was made from",
        ),
        ("«#script» (python)\nprint('é.')\n#end.\na.", "`#script` is not allowed", NO_CODE),
        ("a :- «#script» (python) x #end.", "`#script` is not supported", NO_CODE),
        (
            'p("a«\\t»b").',
            "a string cannot hold `\\t`",
            'the only escapes are `\\"`, `\\\\` and `\\n`; write a backslash as `\\\\`',
        ),
        ('p(«"a).»\nb.', "this string is not closed on its line", 'end it with `"`'),
        ("p(«'A1'»).", "single quotes do not make a string", "a string goes in double quotes"),
        ("p(«__»).", "`__` is not a name", "an anonymous variable is a single `_`"),
        (
            "«%*» a %* b *% c.",
            "this block comment is never closed",
            "end it with `*%`; block comments nest, so each `%*` needs its own",
        ),
        (
            "«%*» 5% off *%\na.",
            "this block comment is never closed",
            "the `%` on line 1 hides the `*%` after it; put `*%` on a line of its own",
        ),
        ("a.\nb :- «a» % no stop\n", "this statement does not end with a full stop", "add `.` at its end"),
        (
            "a.\n:~ a. [«1»",
            "this statement does not end with its weight in square brackets",
            "write it as `:~ body. [1@0]`",
        ),
        ("a.\n:~ a«.»", "this statement ends too soon", "write it as `:~ body. [1@0]`"),
        (
            "a :- b\n«c» :- d.",
            "unexpected `c`",
            "is a full stop or a comma missing at the end of the line before?",
        ),
        ("a :- b «c».", "unexpected `c`", "is a comma or a full stop missing before it?"),
        ("a :- b «and» c.", "unexpected `and`", "join conditions with a comma"),
        ("a :- «!»b.", "unexpected `!`", "write `not` for negation, and `!=` for unequal"),
        ("a :- 1 =«<» 2.", "unexpected `<`", "write `<=`"),
        ("a :- p(1«.»", "unexpected `.`", "the brackets in this statement do not match"),
        (
            "Ok «:-» a.",
            "unexpected `:-`",
            "a predicate's name starts with a small letter; a capital starts a variable",
        ),
        ("«#minimise_» { 1 }.", "unexpected `#minimise_`", "did you mean `#minimize`?"),
        ("«/»/ note\na.", "unexpected `/`", "a comment starts with `%`"),
        (
            "a :- p(X), X > 1,«000».",
            "a number cannot start with 0, as `000` does",
            "leave out leading zeros, and write a number with nothing between its digits",
        ),
        ("p(«1" + "0" * 100 + "»).", "this number has more than 100 digits", None),
        ("«#external» a.", "`#external` is not supported", "declare an input instead: `%@ input name: bool`"),
        (
            "«#external» a. [true]",
            "`#external` is not supported",
            "declare an input instead: `%@ input name: bool`",
        ),
        (
            "«#edge» (a,b).",
            "`#edge` is not supported",
            "derive what each node reaches, and forbid a node that reaches itself",
        ),
        ("«#theory» t { }.", "`#theory` is not supported", NO_THEORY),
        ("a :- not «&»sum { x } > 1.", "theory atoms are not supported", NO_THEORY),
        ("«&»dom { 1..2 } = x.", "theory atoms are not supported", NO_THEORY),
        (
            "«#program» step(t).",
            "program parts are not supported",
            "a policy is one program: remove this line, or write `#program base.`",
        ),
        (
            "p(1). a :- q((a«;»b),X) : p(X).",
            "a pool before the `:` of a conditional literal is not supported",
            "give the alternatives a predicate of their own",
        ),
        ("p(@«add_month»(1,2)).", "there is no function `@add_month`", "did you mean `@add_months`?"),
        (
            "p(@«__init__»()).",
            "there is no function `@__init__`",
            "the functions are `@round`, `@round_even`, `@floor`, `@ceil`, `@trunc`, `@min`, `@max`, "
            "`@date`, `@year`, `@month`, `@day`, `@add_months`, `@months_between`, `@years_between`, "
            "`@weekday`, `@datetime`, `@local_date`, `@hour`, `@minute`, `@start_of`, `@lower`, `@length`, "
            "`@concat`, `@like`",
        ),
        (
            "p(@«years_between»(1)).",
            "`@years_between` takes 2 arguments, not 1",
            "write `@years_between(From, To)`",
        ),
        (
            'p(@«add_months»("2026-01-31",1)).',
            '`@add_months` takes whole numbers, not `"2026-01-31"`',
            "write a date as 2026-01-31, without quotes",
        ),
        (
            'p(@date(«"2026-02-30"»)).',
            '"2026-02-30" is not a date',
            "write a day of the calendar as YYYY-MM-DD; to subtract, put spaces around each `-`",
        ),
        ("p(@«date»(20260131)).", "`@date` takes a string, not `20260131`", 'write `@date("2026-01-31")`'),
        ("#const «a» = f(b).\n#const b = a.", "`a` is defined in terms of itself", "`a` needs `b` needs `a`"),
        (
            "#const a = 1.\n#const «a» = 1.",
            "the constant `a` is defined twice",
            "it is first defined at policy:1",
        ),
        ("#show p/«12345678901».", "no predicate has so many arguments", None),
    ],
)
def test_refusals(text, message, advice):
    assert_refused(text, message, advice)


@pytest.mark.parametrize("depth", [MAX_NESTING + 1, 40_000])
@pytest.mark.parametrize(
    ("before", "after"),
    [("f(", ")"), ("(", ",)"), ("1+", ""), ("-", ""), ("|", "|"), ("2**", ""), ("|1;", "|")],
)
def test_deep_terms_are_refused(before, after, depth):
    (found,) = errors(f"p({before * depth}1{after * depth}).")
    message = "this term is nested too deeply: the limit is 200 brackets and operators"
    assert (found.message, found.advice, found.span.line) == (message, STEPS, 1)


def test_depth_adds_up_across_brackets():
    (found,) = errors("p(" + "(" * 20 + "1" + ("+1" * 20 + ")") * 20 + ").")
    assert found.code == "too-deep"


@pytest.mark.parametrize(("before", "after"), [("f(", ")"), ("X+", ""), ("-", "")])
def test_terms_at_the_limit_load(before, after):
    depth = MAX_NESTING - 1
    model = read(f"%@ input q: int\np({before * depth}X{after * depth}) :- q(X), Y = 1.")
    assert len(model.statements) == 1


def test_long_lists_are_not_deep():
    model = read("p(" + ",".join(["|1-2|"] * 300) + ").\n" + " | ".join(f"a{i}" for i in range(300)) + ".")
    assert len(model.statements[1].head.elements) == 300


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "p(" + "f(" * 200_000 + "1" + ")" * 200_001 + ".",
            "this statement is too long: the limit is 250,000 characters",
        ),
        ('p("' + "a" * 300_000 + '").', "this statement is too long: the limit is 250,000 characters"),
        (
            "p(" + ",".join(["(1;2)"] * 40) + ").",
            "the pools in this statement expand to more than 250,000 symbols",
        ),
        (
            "{ p(" + ",".join(["(1;2)"] * 40) + ") }.",
            "the pools in this statement expand to more than 250,000 symbols",
        ),
        (
            "q(1). p :- " + ",".join(f"q(X{i})" for i in range(2000)) + ".",
            "this statement has too many variables and operations",
        ),
        (
            "#const a0=1." + "".join(f"#const a{i + 1}=f(a{i},a{i})." for i in range(99)),
            "the value of `a13` has more than 10,000 symbols",
        ),
        (
            "#const a0=1." + "".join(f"#const a{i + 1}=a{i}+1." for i in range(999)),
            "with the value of `a199`, this term is nested more than 200 deep",
        ),
        (
            "#const a=" + "-" * 150 + "b. p(" + "-" * 150 + "a).",
            "with the value of `a`, this term is nested more than 200 deep",
        ),
        (
            "#const a=f(" + "1," * 999 + "1). p(" + "a," * 999 + "a).",
            "with the value of `a`, this statement has over 250,000 symbols",
        ),
        (" " * (MAX_POLICY_BYTES + 1), "`policy` is too large: the limit is 32 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_size_limits(text, message):
    assert [found.message for found in errors(text)] == [message]


def test_loading_heeds_the_budget():
    with pytest.raises(LimitError, match="time limit"):
        parse_model("a.", Budget(seconds=-1))
    with pytest.raises(LimitError, match="memory limit of 1 MB"):
        parse_model("a." * 5000, Budget(memory_mb=1))


def test_comments_and_strings_hide_everything():
    model = read(
        "#! /usr/bin/env asppolicy\n% “é” #script\n%* %* nested *%\n%@ input a: bool\n*%\n"
        'p("%@ input b: bool. #include \\"x\\". é") :- % why.\n %* not. *% 1 < 2.\n'
    )
    assert not model.inputs
    assert model.statements[0].head.args[0].value == '%@ input b: bool. #include "x". é'
    assert len(model.statements[0].body) == 1


def test_a_lone_carriage_return_ends_a_comment():
    assert list(read("\ufeff% note\ra.\r\nb.").outputs) == ["a", "b"]


def test_errors_of_every_kind_come_at_once_in_line_order():
    text = "%@ input tier: enum(gold)\n%@ output ok: bool\nok :- tier(glod).\n"
    text += "ok :- a b.\n%@ input x: itn\nok :- nope.\n"
    assert [marked(found)[2] for found in errors(text)] == [
        "3: ok :- tier(«glod»).",
        "4: ok :- a «b».",
        "5: %@ input x: «itn»",
        "6: ok :- «nope».",
    ]


def test_an_error_does_not_blame_the_rules_that_depend_on_it():
    found = errors("%@ input x: itn\n%@ output ok: bool\nlate :- x(X) X > 1.\nok :- late, x(1).")
    assert [one.span.line for one in found] == [1, 3]


def test_an_empty_file_gets_a_warning():
    (found,) = read(" \n").warnings
    assert (found.message, found.advice, found.span.line) == ("the policy is empty", "was it saved?", 1)


def test_the_report_is_capped():
    found = errors("a b.\n" * 500)
    assert [one.span.line for one in found[:-1]] == list(range(1, 51))
    assert found[-1].message == "stopped after 50 errors"


def test_random_text_loads_or_is_refused():
    pieces = [
        "a",
        "p(",
        "X",
        "_",
        "1",
        '"s"',
        "not ",
        "#sum",
        "#show ",
        "#const ",
        "#include",
        "%*",
        "*%",
        ":-",
        ":~",
    ]
    pieces += [
        *".....,,;:()){}[]|+-=<&@%\"\n\n é\\'",
        "\n%@ ",
        "input p: ",
        "rule ",
        "enum(",
        "int ",
        "..",
        "@date",
    ]
    chance = random.Random(1)
    outcomes = set()
    for _ in range(3000):
        try:
            read("".join(chance.choices(pieces, k=chance.randint(1, 9))) + ".")
            outcomes.add("loaded")
        except PolicyError as refusal:
            assert all(found.span for found in refusal.diagnostics)
            outcomes.add("refused")
    assert outcomes == {"loaded", "refused"}


def test_threads_read_at_once():
    def members(number):
        return read(f"%@ input a: enum(m{number}, z)\nb :- a(m{number}).").inputs["a"].type.members

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(members, range(200))) == [(f"m{number}", "z") for number in range(200)]
