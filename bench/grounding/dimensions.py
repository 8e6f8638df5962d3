"""The policies of the study. Each grows in one dimension, and comes with facts, some of them left out."""

import random
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from bench import workload

FACTS = ("known", "unknown")


class Case(NamedTuple):
    """`stock` has the same facts and data for stock clingo, with a choice for each that is unknown."""

    policy: str
    facts: dict
    stock: str
    claim: str = "ok"
    data: dict | None = None


class Series(NamedTuple):
    dimension: str
    title: str
    case: Callable[[int, bool], Case]
    sizes: tuple[int, ...]
    cutoff: int = 6  # seconds of CPU time for one point


def rules_in(name):
    return (Path(__file__).with_name("policies") / f"{name}.lp").read_text("utf-8")


def policy(inputs, rules):
    lines = [f"%@ input {name}: {kind}" for name, kind in inputs.items()]
    return "\n".join([*lines, "%@ output ok: bool", rules])


def flags(names, facts):
    return "".join(f"{name}." if name in facts else f"{{{name}}}." for name in names if facts.get(name, True))


def scalars(ranges, facts):
    return "".join(
        f"{name}({facts[name]})." if name in facts else f"1 {{ {name}({values}) }} 1."
        for name, values in ranges.items()
    )


def many_rules(size, known):
    facts = workload.cases(0.0)[0] | dict.fromkeys(workload.AMOUNTS, workload.HIGHEST * 6 // 10)
    if not known:
        facts = {name: facts[name] for name in workload.AMOUNTS}
    stock = flags(workload.BOOLEANS, facts) + scalars(dict.fromkeys(workload.AMOUNTS), facts)
    return Case(workload.policy_text(size // 2), facts, stock, workload.CLAIM)


def exceptions(depth, known):
    """4,096 rules, in chains in which each is an exception to the one before."""
    rng, names, lines = random.Random(0), [f"flag{n}" for n in range(100)], []
    for n in range(4096):
        body = rng.sample(names, 2) + [f"not applies{n + 1}"] * bool((n + 1) % depth)
        lines.append(f"applies{n} :- {', '.join(body)}.")
    lines += [f"refused :- applies{n}." for n in range(0, 4096, depth)] + ["ok :- not refused."]
    facts = {name: rng.random() < 0.9 for name in names} if known else {}
    return Case(policy(dict.fromkeys(names, "bool"), "\n".join(lines)), facts, flags(names, facts))


def enums(rules):
    def case(size, known):
        members = [f"place{n}" for n in range(size)]
        text, names = rules_in(rules), ["origin", "target"]
        if rules == "lookup":
            text += "\n".join(f"price({member},{n * 37 % 100})." for n, member in enumerate(members))
            names.pop()
        facts = dict(zip(names, members, strict=False)) if known else {}
        inputs = dict.fromkeys(names, f"enum({', '.join(members)})")
        return Case(policy(inputs, text), facts, scalars(dict.fromkeys(names, ";".join(members)), facts))

    return case


def numbers(rules, *names):
    def case(size, known):
        # Stock clingo's integers would wrap on the greatest values.
        facts = dict.fromkeys(names, min(size, 10**7)) if known else {}
        text = policy(dict.fromkeys(names, f"int 0..{size}"), rules_in(rules))
        return Case(text, facts, scalars(dict.fromkeys(names, f"0..{size}"), facts))

    return case


def tables(rules):
    def case(size, known):
        rng = random.Random(0)
        lines = [{"code": n, "amount": rng.randrange(1, 1000), "claimed": True} for n in range(size)]
        budget = sum(line["amount"] for line in lines) // 2
        stock = [f"budget({budget})."]
        for row, line in enumerate(lines, 1):
            cells = f"{row},{line['code']},{line['amount']}"
            stock.append(f"lines({cells},true)." if known else f"1 {{ lines({cells},(true;false)) }} 1.")
            if not known:
                del line["claimed"]
        inputs = {"budget": "int 0..", "lines": "table(code: int 0.., amount: int 0..1000, claimed: bool)"}
        return Case(policy(inputs, rules_in(rules)), {"budget": budget, "lines": lines}, "".join(stock))

    return case


def folders(size, known):
    """A tree of items, with ten in each folder. The one that is asked about lies deepest."""
    rows = [(f"item_{n}", f"item_{n // 10}") for n in range(1, size + 1)]
    facts = {"item": f"item_{size}"} | ({"cleared": True} if known else {})
    stock = "".join(f'inside("{item}","{folder}").\n' for item, folder in rows)
    text = "%@ data inside: table(item: string, folder: string)\n" + rules_in("folders")
    stock += f'item("item_{size}").' + flags(["cleared"], facts)
    return Case(policy({"item": "string", "cleared": "bool"}, text), facts, stock, data={"inside": rows})


def join_rule(size):
    names = [f"S{n}" for n in range(1, size + 1)]
    body = [f"skills({name})" for name in names] + [f"{a} != {b}" for a, b in combinations(names, 2)]
    return f"ok :- {', '.join(body)}."


def count_rule(size):
    return f"ok :- #count {{ S : skills(S) }} >= {size}."


def joins(rule):
    def case(size, known):
        members = [f"skill{n}" for n in range(16)]
        facts = {"skills": members[:8]} if known else {}
        stock = f"skills({';'.join(members[:8])})." if known else f"{{ skills({';'.join(members)}) }}."
        return Case(policy({"skills": f"set({', '.join(members)})"}, rule(size)), facts, stock)

    return case


DIMENSIONS = {
    "rules": "rules",
    "depth": "depth of exceptions",
    "enums": "members of the enum",
    "ranges": "greatest value",
    "rows": "rows",
    "data": "rows of data",
    "joins": "variables",
}
SERIES = {
    "rules": Series("rules", "refusals with exceptions", many_rules, (100, 1000, 10_000, 100_000), 240),
    "depth": Series("depth", "4,096 rules in chains", exceptions, (1, 16, 256, 4096), 30),
    "lookup": Series("enums", "a price for each member", enums("lookup"), (10, 100, 1000, 10_000)),
    "unequal": Series("enums", "two enums, with !=", enums("unequal"), (10, 30, 100, 300, 1000, 3000)),
    "not_equal": Series("enums", "two enums, with not same", enums("not_equal"), (10, 100, 1000, 10_000)),
    "arithmetic": Series(
        "ranges", "arithmetic", numbers("arithmetic", "debt", "income"), (10, 100, 1000, 10**6, 10**9)
    ),
    "counting": Series(
        "ranges", "a range 1..N", numbers("counting", "days"), (10, 100, 1000, 10_000, 100_000)
    ),
    "total": Series("rows", "a sum", tables("total"), (10, 30, 100, 1000, 10_000, 50_000), 12),
    "row_pairs": Series("rows", "pairs of rows", tables("row_pairs"), (10, 100, 200, 400, 1000, 10_000)),
    "row_count": Series("rows", "a count instead", tables("row_count"), (10, 100, 1000, 10_000, 30_000)),
    "folders": Series("data", "items in folders", folders, (1000, 10_000, 100_000, 10**6), 60),
    "join": Series("joins", "a join", joins(join_rule), (1, 2, 3, 4, 5, 6)),
    "count": Series("joins", "a count instead", joins(count_rule), (1, 2, 4, 6)),
}
