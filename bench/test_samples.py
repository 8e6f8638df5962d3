"""`verdict` and `decide` on the travel, mortgage and baggage policies, beside each peer that has them.

Cedar has only travel. It cannot add up a table's rows or count months, which the others need, and it gives no
output but its decision. It takes a decimal only as a string. Of the peers, only Z3 reasons about unknowns.
"""

from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

from asp_policy import Policy
from bench import peers
from bench.processes import ROOT
from bench.racing import as_verdicts
from bench.report import Ratio
from bench.samples import baggage, mortgage, travel
from bench.samples.encoding import warm_z3
from bench.workload import distinct_rounds

SAMPLES = {"travel": travel, "mortgage": mortgage, "baggage": baggage}
FOLDER = Path(__file__).with_name("samples")
MONEY = {
    "JSON numbers": lambda cents: cents / 100,
    "decimal strings": lambda cents: f"{cents // 100}.{cents % 100:02}",
}
UNKNOWN = "30% unknown"
RACES = [
    *(("verdict", "ZEN", name, facts) for name in SAMPLES for facts in MONEY),
    ("verdict", "Cedar", "travel", "decimal strings"),
    *(("verdict", "warm Z3", name, facts) for facts in ("decimal strings", UNKNOWN) for name in SAMPLES),
    *(("verdict", "plain Python", name, facts) for name in SAMPLES for facts in MONEY),
    *(("decide", peer, name, "decimal strings") for peer in ("ZEN", "plain Python") for name in SAMPLES),
]
RATIOS = [
    Ratio(
        f"{query} / {peer}, {name}, {facts}",
        ((query, peer, name, facts), "asppolicy"),
        ((query, peer, name, facts), peer),
        1 if peer == "ZEN" and (query, name) != ("verdict", "baggage") else 0.5 if facts == UNKNOWN else None,
    )
    for query, peer, name, facts in RACES
]


def contender(peer, name, part, facts):
    """`part` is `holds` or `outputs`."""
    if peer == "ZEN":
        paths = [FOLDER / f"{name}.{each}.zen" for each in ("shared", part)]
        text = " ".join(word for path in paths if path.exists() for word in path.read_text("utf-8").split())
        return peers.zen(text.replace("number(", "(") if facts == "JSON numbers" else text)
    if peer == "Cedar":
        return peers.cedar((FOLDER / f"{name}.cedar").read_text("utf-8"))
    return warm_z3(SAMPLES[name]) if peer == "warm Z3" else getattr(SAMPLES[name], part)


def draw(sample, facts, rng):
    def in_part(record):
        """A table keeps its rows, and loses cells."""
        return {
            name: list(map(in_part, value)) if name == sample.TABLE else value
            for name, value in record.items()
            if name == sample.TABLE or rng.random() >= 0.3
        }

    case = sample.draw(rng, MONEY.get(facts, MONEY["decimal strings"]))
    return in_part(case) if facts == UNKNOWN else case


def round_sizes(query, peer, name, facts):
    """The warm-up comes first, and is long enough to compile for each length of a table."""
    if (name, facts) == ("baggage", UNKNOWN):
        return [60, *[100] * 3]
    return [60, *[1000] * 7] if peer != "warm Z3" else [60, *[150] * 4]


def comparable(value):
    """Decimals as numbers, and sets in one order."""
    if isinstance(value, dict):
        return {name: comparable(each) for name, each in value.items()}
    if isinstance(value, list):
        return sorted(map(comparable, value), key=repr)
    with suppress(TypeError, ValueError):
        return round(float(value), 6)
    return value


@pytest.mark.parametrize(("query", "peer", "name", "facts"), RACES)
def test_sample(query, peer, name, facts, race):
    sample, policy = SAMPLES[name], Policy.load(ROOT / "rules" / f"{name}.lp")
    contenders = {
        "asppolicy": partial(policy.verdict, sample.CLAIM) if query == "verdict" else policy.decide,
        peer: contender(peer, name, "holds" if query == "verdict" else "outputs", facts),
    }
    rounds = distinct_rounds(partial(draw, sample, facts), round_sizes(query, peer, name, facts))
    ours, theirs = race((query, peer, name, facts), contenders, rounds).values()
    if query == "verdict":
        assert ours == as_verdicts(theirs)
        counts = Counter(ours)
        assert len(counts) == (3 if facts == UNKNOWN else 2)
    else:
        outputs = [result.to_dict()["outputs"] for result in ours]
        values = [{output: found["value"] for output, found in each.items()} for each in outputs]
        assert list(map(comparable, values)) == list(map(comparable, theirs))
