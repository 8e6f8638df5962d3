"""Declarations, their types, and the names that they give to rules."""

from datetime import date

import pytest

from asp_policy._model.model import Type
from tests.model.policy_support import assert_refused, assert_warned, read

INPUT = 'write `%@ input name: type "Question?"`'
NAME = "a name starts with a small letter, and goes on with letters, digits and `_`"


def day(*parts):
    return (date(*parts) - date(1970, 1, 1)).days


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("bool", Type("bool")),
        ("string", Type("string")),
        ("int", Type("int")),
        ("int 0..600", Type("int", 0, 600)),
        ("int -5 .. -1", Type("int", -5, -1)),
        ("int ..9", Type("int", None, 9)),
        ("int 1_000..", Type("int", 1000, None)),
        ("int 0.." + "9" * 100, Type("int", 0, 10**100 - 1)),
        ("money(EUR) 0..", Type("decimal", 0, None, 2, currency="EUR")),
        ("number(2) -0.5..19.990", Type("decimal", -50, 1999, 2)),
        ("number(0) 1..2", Type("decimal", 1, 2, 0)),
        ("date", Type("date", day(1000, 1, 1), day(8999, 12, 31))),
        ("date 2026-01-31..", Type("date", 20484, day(8999, 12, 31))),
        (
            "datetime",
            Type("datetime", day(1000, 1, 1) * 86400 * 10**9, day(9000, 1, 1) * 86400 * 10**9 - 1, 9),
        ),
        ("datetime 1970-01-01T00:00:00Z..1970-01-01T02:00:00+01:00", Type("datetime", 0, 3600 * 10**9, 9)),
        ("enum(gold, on_time,)", Type("enum", members=("gold", "on_time"))),
        ("set(wifi) % a comment", Type("set", members=("wifi",))),
    ],
)
def test_types(written, expected):
    assert read(f"%@ input x: {written}").inputs["x"].type == expected


def test_only_an_input_table_has_a_row_number():
    columns = "table(kind: enum(meal, taxi), amount: int 0..5,n: int 1.., paid: bool)"
    model = read(f"%@ input a: {columns}\n%@ output b: {columns}")
    assert model.inputs["a"].type.columns == (
        ("kind", Type("enum", members=("meal", "taxi"))),
        ("amount", Type("int", 0, 5)),
        ("n", Type("int", 1)),
        ("paid", Type("bool")),
    )
    assert (model.inputs["a"].predicates, model.outputs["b"].predicates) == ((("a", 5),), (("b", 4),))


def test_output_dates_span_more_years():
    assert read("%@ output x: date").outputs["x"].type == Type("date", day(1, 1, 1), day(9999, 12, 31))


def test_a_declaration_goes_on_over_lines():
    model = read(
        '%@ policy air-fares "Fares"\n%@   timezone "Europe/Berlin" source "Tariff"\n'
        "%@ input legs:\n%@   table(\n%@     rule: string,\n"
        "% a comment\n\n%@     input: enum(\n%@ rule,\n%@ domain))\n"
        '%@   "Which \\"legs\\",\n%@   rule by rule, at 5%?"\n'
        '%@\n%@   context "One." "C:\\two"\n%@   source "§ 4"\n'
    )
    legs = model.inputs["legs"]
    assert (model.name, model.title, model.timezone, model.source) == (
        "air-fares",
        "Fares",
        "Europe/Berlin",
        "Tariff",
    )
    assert legs.type.columns == (
        ("rule", Type("string")),
        ("input", Type("enum", members=("rule", "domain"))),
    )
    assert (legs.text, legs.context, legs.source) == (
        'Which "legs", rule by rule, at 5%?',
        "One. C:\\two",
        "§ 4",
    )


def test_the_policy_line_needs_no_name():
    model = read('%@ policy timezone "UTC"')
    assert (model.name, model.title, model.timezone) == ("policy", None, "UTC")


@pytest.mark.parametrize("word", ["rule", "source", "date", "context", "input", "policy", "table", "default"])
def test_keywords_are_names_too(word):
    model = read(
        f'%@ input {word}: table({word}: enum({word})) "Q"\n%@ rule {word} "T"\nok :- {word}(_, {word}).'
    )
    assert model.inputs[word].type.columns == ((word, Type("enum", members=(word,))),)
    assert (model.rules[0].name, model.rules[0].text) == (word, "T")


def test_a_name_covers_statements_up_to_the_next_declaration():
    model = read(
        "base(1..2;5).\na :- base(1). b :- a.\n"
        '%@ rule 4.2a "Text."\n%@   source "p. 4"\nc :- % why\n  b.\n#const n = 1.\nd(n).\n'
        "%@ input i: bool\nloose. { e }.\n%@ assume guess\nf :- i.\n%@ domain sane\n:- i, base(7).\n"
    )
    assert [(rule.name, rule.kind, rule.text, rule.span.line, rule.code) for rule in model.rules] == [
        ("line_2", "rule", None, 2, "a :- base(1).\nb :- a."),
        ("4.2a", "rule", "Text.", 3, "c :- % why\n  b.\nd(n)."),
        ("line_10", "rule", None, 10, "{ e }."),
        ("guess", "assume", None, 11, "f :- i."),
        ("sane", "domain", None, 13, ":- i, base(7)."),
    ]
    assert model.rules[1].source == "p. 4"
    assert [statement.rule for statement in model.statements] == [None, None, 0, 0, 1, 1, None, 2, 3, 4]
    assert [statement.span.line for statement in model.statements] == [1, 1, 2, 2, 5, 8, 10, 10, 12, 14]


@pytest.mark.parametrize(
    ("text", "message", "advice"),
    [
        (
            "%@ input a: bool\n%@ «inptu» b: bool",
            "`inptu` does not start a declaration",
            "did you mean `input`?",
        ),
        ("%@ «Rule» b\na.", "`Rule` does not start a declaration", "did you mean `rule`?"),
        (
            "%@«»----",
            "this line is not a declaration",
            "one starts with `policy`, `input`, `output`, `data`, `helper`, `shared`, `rule`, `assume`, "
            "`domain`; a comment, with `%` alone",
        ),
        (
            '%@ rule r\na.\n%@ «source» "x"',
            "this `source` follows no declaration",
            "put it directly under the declaration that it belongs to, before any statement",
        ),
        ('%@ input a: bool\n%@   «contxt» "x"', "there is no property `contxt`", "did you mean `context`?"),
        (
            '%@ input a: bool source "x" «source» "y"',
            "this declaration already has a `source`",
            "join the two, or remove one",
        ),
        (
            '%@ input a: datetime «timezone» "UTC"',
            "only the `policy` line takes a `timezone`",
            'move it: `%@ policy name timezone "Europe/Berlin"`',
        ),
        (
            '%@ policy p «timezone» "Europe/Berln"',
            "there is no time zone `Europe/Berln`",
            "did you mean `Europe/Berlin`?",
        ),
        (
            '%@ policy p «timezone» "../0"',
            "there is no time zone `../0`",
            "use a name from the IANA database, such as `Europe/Berlin` or `UTC`",
        ),
        (
            "a. «%@» rule r\nb.",
            "an annotation must have its line to itself",
            "move it above the statements that it is about",
        ),
        (
            "a :- «b»\n%@ input b: bool\nc.\nd :- b.",
            "this statement does not end with a full stop before the annotation on line 2",
            "add `.` at its end, or move the annotation above the statement",
        ),
        (
            '%@ rule r "Text." «see» page 4',
            "`see` stands outside the quotes",
            'move it inside, or start a comment with `%`; a `"` inside a text is written `\\"`',
        ),
        ("%@ input a «bool»", "unexpected `bool` in this declaration", INPUT),
        ("%@ input «a»", "this declaration ends too soon", INPUT),
        ("%@ input a: enum(x, «y»\n%@ input b: bool", "this declaration ends too soon", "close the bracket"),
        (
            "%@ rule two word«s»\na.",
            "this declaration ends too soon",
            'a name is one word, and a text goes in double quotes: write `%@ rule name "Sentence."`',
        ),
        ('%@ input a: bool «"»A?\n%@ input b: bool "B?"', "this text is not closed", 'end it with `"`'),
        (
            "%@ input a: bool «“»A?”",
            "outside its texts, a declaration cannot hold `“` (left double quotation mark, U+201C)",
            'type `"` instead',
        ),
        ("%@ input a: «integer»", "there is no type `integer`", "did you mean `int`?"),
        (
            "%@ input a: «money» 0..",
            "`money` needs its currency, in brackets",
            "write it like `money(EUR)`",
        ),
        (
            "%@ input a: number(10, «2»)",
            "`number` takes one number of places, from 0 to 30",
            "write it like `number(2)`",
        ),
        (
            "%@ input a: «enum»()",
            "`enum` needs its members, in brackets",
            "write it like `enum(gold, basic)`",
        ),
        ("%@ input a: «int»(5)", "`int` takes nothing in brackets", "write it like `int 0..100`"),
        ("%@ input a: string «1..5»", "`string` takes no range", "write it like `string`"),
        ("%@ input a: table(«b»)", "`b` needs a type", "write it like `table(item: string, amount: int)`"),
        ("%@ input a: set(«b»: int)", "`b` cannot have a type", "write it like `set(wifi, meal)`"),
        ("%@ input a: table(b: «set»(c))", "a column cannot be a set", "give it a table of its own"),
        ("%@ input a: table(b: int,\n%@   «b»: int)", "the column `b` is listed twice", "remove one"),
        ("%@ input a: enum(b, «b»)", "the member `b` is listed twice", "remove one"),
        (
            "%@ input a: enum(«On-Time»)",
            "`On-Time` cannot name a member",
            f'{NAME}: write `on_time`; or put it in quotes: `"On-Time"`',
        ),
        ("%@ input a: enum(«1»)", "`1` cannot name a member", f'{NAME}; or put it in quotes: `"1"`'),
        (
            "%@ input a: enum(«not»)",
            "`not` cannot name a member",
            'rules use `not` for negation; choose another name; or put it in quotes: `"not"`',
        ),
        (
            "%@ input a: enum(«null»)",
            "`null` cannot name a member",
            "`null` stands for no value; call it `none`",
        ),
        ("%@ input «Cost»: int\nok :- cost(1).", "`Cost` cannot name an input", f"{NAME}: write `cost`"),
        (
            "%@ output «and»: bool",
            "`and` cannot name an output: claims use it as a word of their own",
            "choose another name",
        ),
        ("%@ input a: int «5..1»", "the range `5..1` is empty", "write the lower bound first"),
        ("%@ input a: int «..»", "this range has no bound", "write `0..`, `..9` or `0..9`"),
        ("%@ input a: int «0..1.5»", "`1.5` is not a value of `int`", "round it, or declare `number(1)`"),
        (
            "%@ input a: number(2) «0.001..»",
            "`0.001` is not a value of a type with 2 places",
            "round it, or declare `number(3)`",
        ),
        (
            "%@ input a: int «0..1,000»",
            "`1,000` is not a value of `int`",
            "write at most 100 plain digits, like `1000` or `-2.5`",
        ),
        (
            "%@ input a: date «2026..»",
            "`2026` is not a value of `date`",
            "write a day of the calendar as YYYY-MM-DD",
        ),
        (
            "%@ input a: date «..9000-01-01»",
            "an input's date lies in the years 1000 to 8999",
            "leave the bound out to allow them all",
        ),
        (
            "%@ input a: datetime «2026-01-01..»",
            "`2026-01-01` is not a value of `datetime`",
            "write it with an offset, like `2026-01-31T09:00:00Z`",
        ),
        ("%@ input a: int\n%@ input «a»: int", "`a` is declared twice", "it is first declared at policy:1"),
        (
            "%@ input a: int\n%@ output «a»: int",
            "`a` is both an input and an output",
            "it is first declared at policy:1",
        ),
        (
            "%@ rule r\na.\n%@ assume «r»\nb.",
            "the name `r` is used twice",
            "it is first used at policy:1; give each rule a name of its own",
        ),
        (
            "%@ policy a\n%@ policy «b»",
            "there are two `policy` lines",
            "the first is at policy:1; remove one",
        ),
        (
            "%@ input a: enum(gold)\n#const «gold» = 1.",
            "`#const gold` would replace a value of `a` in every rule",
            "rename the constant",
        ),
        (
            "%@ input a: table(b: bool)\n#const «true» = 1.",
            "`#const true` would replace a value of `a` in every rule",
            "rename the constant",
        ),
    ],
)
def test_refusals(text, message, advice):
    assert_refused(text, message, advice)


@pytest.mark.parametrize(
    ("text", "message", "advice"),
    [
        (
            "«% @ input a: bool»",
            "this looks like an annotation, but it is a plain comment",
            "to declare it, write `%@` with no space between",
        ),
        (
            "%@ rule «r»\n%@ input a: bool\nb :- a.",
            "`rule r` names no statement",
            "a name covers the rules and facts below it, up to the next `%@` declaration",
        ),
        (
            "%@ input a: int\n#const «a» = 1.",
            "`a` is both a constant and a declared name; the constant does not set its value",
            "rename the constant",
        ),
    ],
)
def test_warnings(text, message, advice):
    assert_warned(text, message, advice)


def test_a_declaration_can_be_commented_out():
    model = read("% %@ input a: bool\n%%@ input b: bool\n")
    assert (model.inputs, model.warnings) == ({}, ())
