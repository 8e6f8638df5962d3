"""`where` against `verdict`, row by row. PostgreSQL is the one that `scripts/with-postgres` starts."""

import enum
import os
import random
import unicodedata
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from functools import cache
from itertools import product

import pytest
import sqlalchemy as sa
from sqlalchemy import orm
from sqlalchemy.dialects import mysql

from asp_policy import Policy, PolicyError
from asp_policy._model.equivalents import spellings
from tests.seeds import seeds


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def engine(request):
    url = "sqlite://" if request.param == "sqlite" else os.environ.get("TEST_POSTGRES_URL")
    if not url:
        pytest.skip("there is no PostgreSQL: run this through scripts/with-postgres")
    yield (engine := sa.create_engine(url))
    engine.dispose()


@pytest.fixture
def db(engine):
    with engine.connect() as connection:
        yield connection
        connection.rollback()


def policy_of(inputs, rules):
    lines = [f"%@ input {name}: {kind}" for name, kind in inputs.items()]
    return Policy.parse("\n".join([*lines, "%@ output ok: bool", rules]))


def stored(db, types, rows, nullable=True):
    """A temporary table, in which a row's id is its place in the list."""
    columns = [sa.Column(name, kind, nullable=nullable) for name, kind in types.items()]
    name = f"rows_{db.info.setdefault('tables', [0]).append(0) or len(db.info['tables'])}"
    table = sa.Table(name, sa.MetaData(), sa.Column("id", sa.Integer), *columns, prefixes=["TEMPORARY"])
    table.create(db)
    db.execute(table.insert(), [{"id": at, **row} for at, row in enumerate(rows)])
    return table


def ids(db, table, condition):
    return set(db.scalars(sa.select(table.c.id).where(condition)))


def is_valid(policy, claim, facts, given):
    try:
        verdict = policy.verdict(claim, facts, given)
    except PolicyError as problem:
        assert problem.diagnostics[0].code in ("bad-fact", "fault"), problem
        return False
    assert verdict != "undecided"
    return verdict == "valid"


def compare(db, policy, types, rows, facts=None, claim="ok", given=None, nullable=True):
    """The share of the rows that are selected, once that is shown to be the right ones."""
    table, facts = stored(db, types, rows, nullable), facts or {}
    condition = policy.where(claim, facts, {name: table.c[name] for name in types}, given)
    found, others = ids(db, table, condition), ids(db, table, ~condition)
    assert others == set(range(len(rows))) - found
    wrong = [
        row for at, row in enumerate(rows) if (at in found) != is_valid(policy, claim, facts | row, given)
    ]
    assert not wrong
    return len(found) / len(rows)


def amounts(*texts):
    return [*map(Decimal, texts), None]


class Tier(enum.Enum):
    TOP = "gold"
    silver = 2
    RETIRED = "tin"


LARGEST = 2**63 - 1
NAMES = [
    "ann",
    "Ann",
    "ann ",
    "",
    "o'brien",
    '"; --',
    "%(x)s {0} :a ?",
    "Zoë",
    "Zoe\u0308",
    "Kim",
    "\u212aim",
]
DAYS = [date(*day) for day in [(2024, 2, 29), (2025, 2, 28), (2026, 1, 31), (2026, 2, 1), (1969, 12, 28)]]
NOON = datetime(2026, 1, 31, 12)
INSTANTS = [NOON + timedelta(microseconds=n) for n in (-1, 0, 1, 500_000, 3600 * 10**6, -(2 * 10**15) - 1)]
# For each input: its type, its column's, and the values that are stored.
INPUTS = {
    "a": ("bool", sa.Boolean, [True, False, None]),
    "b": ("bool", sa.Boolean, [True, False, None]),
    "maybe": ("optional bool", sa.Boolean, [True, False, None]),
    "n": ("int -20..20", sa.Integer, [-21, -20, -7, -5, -1, 0, 1, 2, 5, 6, 15, 20, 21, None]),
    "m": ("int -4..9", sa.SmallInteger, [-4, -2, 0, 2, 3, 9, 10, None]),
    "x": ("int", sa.BigInteger, [-LARGEST - 1, -LARGEST, -3, 0, 2**53 + 1, LARGEST - 1, LARGEST, None]),
    "y": ("int", sa.BigInteger, [-LARGEST, -1, 3, 2**53, LARGEST, None]),
    "cap": ("optional int", sa.Integer, [-5, 0, 5, 100, None]),
    "cost": (
        "money(EUR) 0..",
        sa.Numeric(14, 4),
        amounts("-1", "0", "0.29", "1.15", "100", "100.005", "100.01"),
    ),
    "fee": (
        "optional money(EUR)",
        sa.Numeric(14, 2),
        amounts("-2.50", "-0.05", "0.25", "0.35", "99999999999.99"),
    ),
    "whole": ("money(EUR)", sa.Integer, [-1, 0, 100, 101, None]),
    "rate": ("number 0..1", sa.Numeric(6, 3), amounts("0", "0.333", "0.334", "1", "1.001")),
    "day": ("date", sa.Date, [*DAYS, date(999, 1, 1), None]),
    "due": ("optional date", sa.Date, [*DAYS, None]),
    "born": ("optional date", sa.Date, [*DAYS, date(2025, 1, 31), date(2025, 2, 1), None]),
    "who": ("string", sa.String, [*NAMES, None]),
    "owner": ("optional string", sa.Text, [*NAMES[:3], *NAMES[7:9], None]),
    "tier": ("enum(gold, silver, basic)", sa.Enum(Tier, native_enum=False), [*Tier, None]),
    "state": (
        'optional enum(on_time, late, "US")',
        sa.String,
        ["on_time", " On Time", "ONTIME", "_late", "late", "US", "us", "lost", "", None],
    ),
}


def setting(names, rules, columns=None):
    columns = (columns or names).split()
    rows = [dict(zip(columns, row, strict=True)) for row in product(*(INPUTS[name][2] for name in columns))]
    policy = policy_of({name: INPUTS[name][0] for name in names.split()}, rules)
    return policy, {name: INPUTS[name][1] for name in columns}, rows


@pytest.mark.parametrize(
    ("names", "rules"),
    [
        ("cost", "ok :- cost(C), C > 100. ok :- cost(C), C <= 100."),
        ("cost a b", "no :- cost(C), C > 100, not a. no :- b, not a. ok :- not no."),
        ("a b", "ok :- a, b. ok :- not a, b."),
        ("maybe a", "ok :- not maybe, a."),
        ("n m", "ok :- n(N), m(M), 2 * N <= 3 * M + 5."),
        ("n m", "ok :- n(N), m(M), N > M. ok :- n(N), N < 3."),
        ("n m", "ok :- n(N), m(M), N / M + N \\ M > 0."),
        ("n m", "ok :- n(N), m(M), @floor(N / 4.0) + @round(N / 2.0) + @round_even(N / 10.0) < M."),
        ("n m", "ok :- n(N), m(M), @max(N, M) - |N - M| >= 1."),
        ("n m", "ok :- n(N), m(M), N * M > 5."),
        ("x y", "ok :- x(X), y(Y), X > Y."),
        ("x y", "ok :- x(X), y(Y), 3 * X + 2 * Y >= 7."),
        ("cap n", "no :- cap(C), n(N), N > C. ok :- not no."),
        ("cost fee", "ok :- cost(C), fee(F), C + F = 0.54. ok :- cost(C), not fee(_), C * 100 >= 115."),
        (
            "fee m",
            "ok :- fee(F), m(M), @round(F, 1) * 10 = M. ok :- fee(F), m(M), @round_even(F, 1) * 10 = M.",
        ),
        ("whole cost", "ok :- whole(W), cost(C), W >= C."),
        ("rate a", "ok :- rate(R), R * 3 < 1. ok :- a, rate(R), R * 3 >= 1."),
        ("rate a", "ok :- rate(R), R * 3 < 1. ok :- a, rate(R), R * 3 > 1."),
        ("day", "ok :- day(D), @years_between(D, 2025-02-28) >= 1."),
        ("day due", "ok :- day(D), due(E), D + 1 >= E."),
        ("due", "ok :- due(D), @weekday(D) >= 6, @month(D) != 2, @day(D) > 28."),
        ("born due", "ok :- born(B), due(D), N = @months_between(B, D), N \\ 2 = 0."),
        ("born due", "ok :- born(B), due(D), N = @years_between(B, D), N \\ 2 = 0."),
        ("due m", "ok :- due(D), m(M), @year(D) - 2023 = M."),
        ("who", 'ok :- who("ann"; "o\'brien"; "\\"; --"; "%(x)s {0} :a ?"; "Zoë"; "Kim").'),
        ("who a", 'ok :- who(W), W != "Zoë", W != "". ok :- a.'),
        ("owner", 'ok :- not owner("ann").'),
        (
            "tier state",
            'ok :- tier(gold), not state(on_time). ok :- state(late). ok :- not tier(gold), state("US").',
        ),
        ("n a", "ok. :- n(N), N > 5, not a."),
        ("n m", "ok :- n(N), m(M), 10 / M > N."),
        ("n a", 'ok :- n(N), N < 6.\n%@ domain d "Only small ones."\n:- a, n(N), N > 5.'),
        ("a b", "{ p; q }. :- p, a. :- not p, not q. :- q, b. ok :- q. ok :- not a."),
        ("a b n", "p :- a. q :- p. p :- q, b. q :- n(5). ok :- p."),
        ("a b n", "ok :- #sum { 3 : a; 4 : b; N, n : n(N) } >= 5."),
    ],
)
def test_it_selects_the_valid_rows(db, names, rules):
    assert 0 < compare(db, *setting(names, rules)) < 1


@pytest.mark.parametrize(
    ("names", "column", "rules", "facts", "given"),
    [
        ("x n", "n", "ok :- x(X), n(N), X > N. ok :- x(X), X <= 2.", {}, None),
        ("x n", "n", "ok :- x(X), n(N), X > N.", {}, "x > 5 and n != 0"),
        ("who owner", "owner", "ok :- who(W), owner(W).", {"who": "Zoe\u0308"}, None),
        ("who owner", "owner", 'ok :- who(W), not owner(W). ok :- who("ann").', {}, None),
        ("cap n", "n", "no :- cap(C), n(N), C > N, C < 6. ok :- not no.", {}, None),
    ],
)
def test_inputs_without_a_column(db, names, column, rules, facts, given):
    assert 0 < compare(db, *setting(names, rules, column), facts, given=given) < 1


@cache
def usable_values(name):
    policy = setting(name, "ok.")[0]
    return [value for value in INPUTS[name][2] if is_valid(policy, "ok", {name: value}, None)]


def random_rules(rng):
    def test(at):
        op, k = rng.choice(["<", "<=", ">", ">=", "=", "!="]), rng.randint(-6, 6)
        no = rng.choice(["", "not "])
        return rng.choice(
            [
                f"{no}{rng.choice(['a', 'b', 'maybe'])}",
                f"n(N{at}), N{at} {op} {k}",
                f"m(M{at}), M{at} {op} {k}",
                f"n(N{at}), m(M{at}), {rng.randint(1, 3)} * N{at} {op} M{at} + {k}",
                f"cap(C{at}), m(M{at}), C{at} {op} M{at}",
                f"m(M{at}), 12 / M{at} {op} {k}",
                f"cost(C{at}), C{at} {op} {rng.choice(['0.29', '100', '50.5'])}",
                f"day(D{at}), D{at} {op} {rng.choice(DAYS)}",
                f"{no}tier({rng.choice(['gold', 'silver'])})",
                f'{no}{rng.choice(["who", "owner"])}("{rng.choice(["ann", "Zoë", "Kim"])}")',
            ]
        )

    def body(*more):
        return ", ".join([*(test(at) for at in range(rng.randint(1, 2))), *more])

    rules = [f"p :- {body()}.", f"{rng.choice(['p', 'p', '{ p }'])} :- {body()}.", f"q :- {body('not p')}."]
    rules += [f"ok :- {body(rng.choice(['q', 'not q']))}.", f"ok :- {body()}.", "ok :- p, not q."]
    rules += rng.choice([[], [], [f":- {body('p')}."], ['%@ domain d "Not this."', f":- {body('a')}."]])
    return "\n".join(rules)


@pytest.mark.parametrize("seed", seeds(12))
def test_random_policies(db, seed):
    rng = random.Random(seed)
    names = ["a", "b", "maybe", "n", "m", "cap", "cost", "day", "tier", "who", "owner"]
    policy = policy_of({name: INPUTS[name][0] for name in names}, random_rules(rng))
    rng.shuffle(names)
    usable = {name: usable_values(name) for name in names}
    rows = [{n: rng.choice([*usable[n], None]) for n in names[3:]} for _ in range(40)]
    facts = {name: rng.choice(usable[name]) for name in names[:2]}
    types = {name: INPUTS[name][1] for name in names[3:]}
    try:
        compare(db, policy, types, rows, facts, rng.choice(["ok", "not ok"]), rng.choice([None, "n > -6"]))
    except PolicyError as refusal:
        assert refusal.diagnostics[0].code == "inexpressible" and seed >= 12  # a few, in a long run
        pytest.skip(str(refusal))


def test_instants(db):
    rules = 'ok :- start(S), end(E), S >= @datetime("2026-01-31T12:00:00Z"), E - S < 0.5.'
    text = f"%@ input start: datetime\n%@ input end: datetime\n%@ output ok: bool\n{rules}"
    rows = [{"start": start, "end": end} for start, end in product([*INSTANTS, None], repeat=2)]
    in_utc = Policy.parse(f'%@ policy p\n%@   timezone "UTC"\n{text}')
    assert 0 < compare(db, in_utc, {"start": sa.DateTime, "end": sa.DateTime}, rows) < 1
    east = timezone(timedelta(hours=2))
    rows = [
        {name: at and at.replace(tzinfo=UTC).astimezone(east) for name, at in row.items()} for row in rows
    ]
    zoned = dict.fromkeys(["start", "end"], sa.DateTime(timezone=True))
    if db.dialect.name == "sqlite":
        with pytest.raises(PolicyError, match="keeps no offset"):
            compare(db, Policy.parse(text), zoned, rows)
    else:
        assert 0 < compare(db, Policy.parse(text), zoned, rows) < 1


@pytest.mark.parametrize(
    ("names", "rules", "why"),
    [
        ("who owner", "ok :- who(W), owner(W).", "spell one string in two ways"),
        ("who owner", 'ok :- who(W), not owner(W). ok :- who("ann").', "spell one string in two ways"),
        ("x y", "ok :- x(X), y(Y), X * Y > X + 1.", "64 bits"),
        ("who", f'ok :- who("ann"; "{"K" * 12}").', "spellings"),
    ],
)
def test_what_only_postgresql_can_say(db, names, rules, why):
    policy, types, rows = setting(names, rules)
    rows = [row for row in rows if "x" not in row or None not in row.values()]
    if db.dialect.name == "sqlite":
        with pytest.raises(PolicyError, match=why):
            compare(db, policy, types, rows, nullable="x" not in types)
    else:
        assert 0 < compare(db, policy, types, rows, nullable="x" not in types) < 1


def test_a_product_needs_columns_that_are_not_null(db):
    policy, types, rows = setting("x y", "ok :- x(X), y(Y), X * Y > 5.")
    with pytest.raises(PolicyError, match=r"column for `[xy]` is NULL.*not linear(?s:.*)nullable=False"):
        compare(db, policy, types, rows)
    assert (
        0 < compare(db, policy, types, [row for row in rows if None not in row.values()], nullable=False) < 1
    )


@pytest.mark.parametrize("total", ["S + X", "S * S + X"])
def test_a_long_sum_whose_parts_a_null_picks(db, total):
    paid = " ".join(f"paid({day}, {2**day})." for day in range(10))
    rule = f"ok :- day(D), x(X), S = #sum {{ A,E : paid(E,A), E <= D, D < E + 3 }}, {total} <= 1000."
    policy = policy_of({"day": "int", "x": "int 0..2000"}, paid + rule)
    rows = [{"day": d, "x": x} for d in (None, -1, 3, 9, 12) for x in (None, 0, 104, 105, 1001)]
    assert 0 < compare(db, policy, {"day": sa.Integer, "x": sa.Integer}, rows) < 1


def test_an_outer_join_makes_a_column_null(db):
    trips = stored(db, {"n": sa.Integer}, [{"n": 1}, {"n": 9}, {"n": 9}], nullable=False)
    approvals = stored(db, {"trip": sa.Integer, "a": sa.Boolean}, [{"trip": 2, "a": True}], nullable=False)
    policy = setting("n a", "ok :- n(N), N < 5. ok :- a.")[0]
    query = sa.select(trips.c.id).outerjoin(approvals, approvals.c.trip == trips.c.id)
    assert set(db.scalars(query.where(policy.where("ok", {}, {"n": trips.c.n, "a": approvals.c.a})))) == {
        0,
        2,
    }


def test_a_native_enum(db):
    policy, _, rows = setting("tier", "ok :- not tier(silver).")
    assert compare(db, policy, {"tier": sa.Enum(Tier)}, rows) == 1 / 4


def test_a_collation_that_ignores_case_is_overridden(db):
    collation = "NOCASE"
    if db.dialect.name == "postgresql":
        collation, options = "loose", "provider = icu, locale = 'und-u-ks-level1', deterministic = false"
        db.exec_driver_sql(f"CREATE COLLATION loose ({options})")
    policy, _, rows = setting("who", 'ok :- who("ann").')
    assert compare(db, policy, {"who": sa.String(collation=collation)}, rows) == 1 / len(rows)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("n", "3", ["3.5", "'three'"]),
        ("a", "1", ["2", "'true'"]),
        ("cost", "0.1 + 0.2", ["0.301", "'much'", "9e999", "1e17"]),
        ("day", "'2026-02-28'", ["'2026-02-30'", "20260228", "'28.02.2026'"]),
        ("who", "'ann'", ["x'616e6e'", "'a' || char(0)"]),
    ],
)
def test_sqlite_holds_anything_in_any_column(name, good, bad):
    policy, types, _ = setting(name, "ok.")
    with sa.create_engine("sqlite://").connect() as db:
        table = stored(db, types, [{name: None}])
        for at, value in enumerate([good, *bad], 1):
            db.exec_driver_sql(f"INSERT INTO {table.name} VALUES ({at}, {value})")
        condition = policy.where("ok", {}, {name: table.c[name]})
        assert (ids(db, table, condition), len(ids(db, table, ~condition))) == ({0, 1}, len(bad))


BLOCKED = "%@ data listed: table(name: string, level: int)\n"


@pytest.mark.parametrize(
    ("count", "names", "rules"),
    [
        (50_000, "who", "ok :- who(W), listed(W, _)."),
        (100, "who", "ok :- who(W), not listed(W, _)."),
        (180, "who n", "ok :- who(W), listed(W, L), n(N), N > L."),
    ],
)
def test_data_becomes_lists(db, count, names, rules):
    policy, types, rows = setting(names, BLOCKED + rules)
    listed = [*NAMES[4:8], *(f"name_{at}" for at in range(count))]
    policy.data.replace("listed", [(name, at % 3) for at, name in enumerate(listed)])
    assert 0 < compare(db, policy, types, rows) < 1
    condition = policy.where("ok", {}, {name: sa.column(name, kind) for name, kind in types.items()})
    assert len(condition.compile(db).params) < 20


def test_it_works_in_the_orm_and_leaves_indexes_usable():
    class Base(orm.DeclarativeBase):
        pass

    class Doc(Base):
        __tablename__ = "docs"
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
        who: orm.Mapped[str] = orm.mapped_column(index=True)

    policy = setting("who owner n", "ok :- who(W), owner(W), n(N), N > 2.")[0]
    with orm.Session(sa.create_engine("sqlite://")) as session:
        Base.metadata.create_all(session.connection())
        session.add_all(Doc(id=at, who=who) for at, who in enumerate(["ann", "bob", "ann", "bob"]))
        for owner, expected in ("ann", [2]), ("bob", [3]):
            condition = policy.where("ok", {"owner": owner}, {"who": Doc.who, "n": Doc.id + 1})
            assert [doc.id for doc in session.scalars(sa.select(Doc).where(condition))] == expected
        assert "bob" not in str(condition)
        assert session.scalars(sa.select(condition).order_by(Doc.id)).all() == [False, False, False, True]
        criteria = orm.with_loader_criteria(Doc, condition, include_aliases=True)
        assert [doc.id for doc in session.scalars(sa.select(orm.aliased(Doc)).options(criteria))] == [3]
        query = sa.select(Doc).where(condition).compile(session.bind, compile_kwargs={"literal_binds": True})
        assert "(who=?)" in str(session.execute(sa.text(f"EXPLAIN QUERY PLAN {query}")).all())
    with pytest.raises(PolicyError, match="not for mysql"):
        condition.compile(dialect=mysql.dialect())


class Cents(sa.TypeDecorator):
    impl, cache_ok = sa.Integer, True

    def process_result_value(self, value, dialect):
        return Decimal(value) / 100


@pytest.mark.parametrize(
    ("name", "column", "rules", "why"),
    [
        ("who", sa.column("c", sa.String), 'ok :- who(W), @like(W, "a*") = true.', "`@like`"),
        ("who", sa.column("c", sa.Integer), "ok.", "of the type Integer"),
        ("who", sa.column("c", sa.CHAR(5)), "ok.", "of the type CHAR"),
        ("cost", sa.column("c", sa.Float), "ok.", "of the type Float"),
        ("cost", sa.column("c", Cents), "ok.", "of the type Cents"),
        ("day", sa.column("c", sa.DateTime), "ok.", "of the type DateTime"),
        ("n", sa.column("c"), "ok.", "of the type NullType"),
        ("n", 5, "ok.", "must be a SQLAlchemy expression"),
        ("a", sa.column("c", sa.Boolean), "p :- a, not p. ok.", "loop"),
        ("a", sa.column("c", sa.Boolean), "%@ input t: table(k: int)\nok :- a, not t(_, 1).", "rows of `t`"),
    ],
)
def test_refusals(name, column, rules, why):
    with pytest.raises(PolicyError, match=why):
        setting(name, rules)[0].where("ok", {}, {name: column})


@pytest.mark.parametrize("step", ["v{0}(1) :- f{0}, not v{1}(1).", "v{0}(@max(V + 1, M)) :- v{1}(V), m(M)."])
def test_sqlite_parses_whatever_is_not_refused_as_too_deep(step):
    with sa.create_engine("sqlite://").connect() as db, pytest.raises(PolicyError, match="deep"):
        table = stored(db, {"m": sa.Integer, "f": sa.Boolean}, [{"m": 1, "f": True}])
        for depth in range(4, 60, 2):
            flags = [f"f{at}" for at in range(depth)]
            inputs = {"m": "optional int 0..90", **dict.fromkeys(flags, "optional bool")}
            rules = [step.format(at, at + 1) for at in range(depth)]
            rules += [f"v{depth}(K) :- k(K). ok :- v0(V), m(M), V <= 2 * M."]
            policy = policy_of(inputs | {"k": "optional int 0..90"}, "\n".join(rules))
            columns = {"m": table.c.m, "k": table.c.m, **dict.fromkeys(flags, table.c.f)}
            ids(db, table, policy.where("ok", {}, columns))


def test_shared_parts_do_not_blow_up():
    inputs = {f"f{at}": "optional bool" for at in range(41)}
    rules = [f"p{at + 1} :- p{at}, not f{at + 1}. p{at + 1} :- not p{at}, f{at + 1}." for at in range(40)]
    policy = policy_of(inputs, "\n".join(["p0 :- f0. ok :- p40.", *rules]))
    with pytest.raises(PolicyError, match="over 20,000 operands"):
        policy.where("ok", {}, {name: sa.column(name, sa.Boolean) for name in inputs})


@pytest.mark.parametrize("text", ["K", "Å", "ệ", "각", "\u0344"])
def test_every_equivalent_spelling_is_listed(text):
    parts = set(unicodedata.normalize("NFD", text))
    letters = [c for c in map(chr, range(0xAD00)) if parts.issuperset(unicodedata.normalize("NFD", c))]
    texts = ("".join(some) for size in (1, 2, 3) for some in product(letters, repeat=size))
    normal = unicodedata.normalize("NFC", text)
    assert sorted(spellings(normal)) == sorted(t for t in texts if unicodedata.normalize("NFC", t) == normal)
