"""Seeded instances of the rota and the rollout in rules/, and stock clingo's answers to them."""

import json
import random
from itertools import count
from pathlib import Path

import clingo

RULES = Path(__file__).parent.parent / "rules"
ROTA = (RULES / "rota.lp").read_text("utf-8")
ROLLOUT = (RULES / "rollout.lp").read_text("utf-8")


def ward(nurses, days, seed):
    rng = random.Random(seed)
    cover = [("early", 2, 1), ("late", 2, 1), ("night", 1, 0)]
    starts = rng.choices(range(1, days), k=2)
    asked = rng.sample([(n + 1, d + 1) for n in range(nurses) for d in range(days)], nurses * days // 2)
    return {
        "days": days,
        "staff": [
            {"senior": n % 2 == 0, "nights": n % 4 != 1, "most_shifts": 5 * days // nurses + 2}
            for n in range(nurses)
        ],
        "cover": [dict(zip(("shift", "nurses", "seniors"), row, strict=True)) for row in cover],
        "leave": [{"nurse": n, "first": day, "last": day + 1} for n, day in enumerate(starts, 1)],
        "wishes": [{"nurse": n, "day": day, "weight": rng.randint(1, 3)} for n, day in asked],
    }


def release(services, seed):
    rng = random.Random(seed)
    names = [f"service_{n}" for n in range(services)]
    pairs = sorted({tuple(sorted(rng.sample(names, 2))) for _ in range(services // 2)})
    return {
        "capacity": 7,
        "services": [
            {"name": name, "engineers": rng.randint(2, 5), "soak": rng.randint(0, 1), "risky": n % 3 == 0}
            for n, name in enumerate(names)
        ],
        "depends": [{"service": later, "needs": earlier} for earlier, later in pairs],
        "freezes": [{"first": 3, "last": 3, "total": True}, {"first": 6, "last": 7, "total": False}],
    }


def as_atoms(facts):
    lines = []
    for name, value in facts.items():
        if not isinstance(value, list):
            lines.append(f"{name}({value}).")
            continue
        for number, row in enumerate(value, 1):
            cells = (cell if column == "shift" else json.dumps(cell) for column, cell in row.items())
            lines.append(f"{name}({number},{','.join(cells)}).")
    return "\n".join(lines)


def stock_optimum(text, facts):
    """The proved least cost, with clingo's default settings, or None if there is no answer set."""
    control = clingo.Control(logger=lambda *_: None)
    control.add("base", [], text + as_atoms(facts))
    control.ground([("base", [])])
    costs = []
    control.solve(on_model=lambda model: costs.append(tuple(model.cost)))
    return costs[-1] if costs else None


def stock_plan(text, facts):
    """The least horizon that has a plan, and the least cost of one."""
    for horizon in count():
        if (cost := stock_optimum(text, facts | {"horizon": horizon})) is not None:
            return horizon, cost
