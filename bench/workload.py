"""A generated policy of N refusals, each with an exception, over 20 booleans and 8 integers."""

import random
from functools import cache
from typing import NamedTuple

RISKS = [f"risk{n}" for n in range(8)]
TRAITS = [f"trait{n}" for n in range(8)]
WAIVERS = [f"waiver{n}" for n in range(4)]
BOOLEANS = RISKS + TRAITS + WAIVERS
AMOUNTS = [f"amount{n}" for n in range(8)]
HIGHEST = 10**6
CLAIM = "approved"


class Refusal(NamedTuple):
    """Applies when each flag has its value and each amount is above its floor,
    unless the waiver is held and the capped amount is within its cap."""

    flags: tuple[tuple[str, bool], ...]
    floors: tuple[tuple[str, int], ...]
    waiver: str
    cap: tuple[str, int]


@cache
def refusals(count):
    rng = random.Random(count)
    return [
        Refusal(
            flags=(
                *((risk, True) for risk in rng.sample(RISKS, 2)),
                (rng.choice(TRAITS), rng.random() < 0.5),
            ),
            floors=tuple(
                (name, rng.randrange(HIGHEST // 4, HIGHEST * 3 // 4)) for name in rng.sample(AMOUNTS, 2)
            ),
            waiver=rng.choice(WAIVERS),
            cap=(rng.choice(AMOUNTS), rng.randrange(HIGHEST)),
        )
        for _ in range(count)
    ]


def draw_case(rng, unknown):
    # Applicants range from safe to risky. With independent facts, a large policy would refuse them all.
    risk = rng.betavariate(0.3, 0.3)
    facts = {name: rng.random() < risk for name in RISKS}
    facts |= {name: rng.random() < 0.5 for name in TRAITS}
    facts |= {name: rng.random() > risk for name in WAIVERS}
    facts |= {name: int(HIGHEST * (0.7 * risk + 0.3 * rng.random())) for name in AMOUNTS}
    return {name: value for name, value in facts.items() if rng.random() >= unknown}


@cache
def cases(unknown):
    """200 distinct cases, in which each fact is left out with the probability `unknown`."""
    rng = random.Random(0)
    return [draw_case(rng, unknown) for _ in range(200)]


def distinct_rounds(draw, sizes, seed=2):
    """Lists of cases, of these sizes. No case comes twice, so that no cache of answers could help."""
    rng, seen, rounds = random.Random(seed), set(), []
    for size in sizes:
        rounds.append([])
        while len(rounds[-1]) < size:
            if (text := repr(case := draw(rng))) not in seen:
                seen.add(text)
                rounds[-1].append(case)
    return rounds


def flag_literals(refusal):
    return [name if value else f"not {name}" for name, value in refusal.flags]


@cache
def policy_text(count):
    lines = [f"%@ input {name}: bool" for name in BOOLEANS]
    lines += [f"%@ input {name}: int 0..{HIGHEST}" for name in AMOUNTS]
    lines += ["%@ output approved: bool", "%@ assume closed_world", "approved :- not refused."]
    for n, refusal in enumerate(refusals(count)):
        floors = [f"{name}(X{i}), X{i} > {floor}" for i, (name, floor) in enumerate(refusal.floors)]
        name, cap = refusal.cap
        lines += [
            f"%@ rule refusal{n}",
            f"refused :- {', '.join(flag_literals(refusal) + floors)}, not excused({n}).",
            f"%@ rule exception{n}",
            f"excused({n}) :- {refusal.waiver}, {name}(X), X <= {cap}.",
        ]
    return "\n".join(lines)


def expected_verdict(count, facts):
    """In plain Python. Risks and amounts only hurt and waivers only help, so only traits need a search."""
    worst = (
        dict.fromkeys(RISKS, True) | dict.fromkeys(WAIVERS, False) | dict.fromkeys(AMOUNTS, HIGHEST) | facts
    )
    best = dict.fromkeys(RISKS, False) | dict.fromkeys(WAIVERS, True) | dict.fromkeys(AMOUNTS, 0) | facts
    if not refusing_traits(count, worst):
        return "valid"
    traits = refusing_traits(count, best)
    return (
        "invalid" if any(name in facts or (name, not value) in traits for name, value in traits) else "open"
    )


def refusing_traits(count, facts):
    """Each trait and value that the facts allow, and with which some refusal applies."""
    return {
        refusal.flags[-1]
        for refusal in refusals(count)
        if all(facts.get(name, value) == value for name, value in refusal.flags)
        and all(facts[name] > floor for name, floor in refusal.floors)
        and not (facts[refusal.waiver] and facts[refusal.cap[0]] <= refusal.cap[1])
    }
