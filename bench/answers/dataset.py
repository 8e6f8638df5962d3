"""The answers. Those with odd numbers were read while the checks were written; the even ones are held out."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from asp_policy import Policy

HERE = Path(__file__).parent
RECORDING = HERE / "recording.jsonl"
POLICIES = ("travel", "mortgage", "leave", "baggage", "tax")


@dataclass(frozen=True)
class Item:
    id: str
    policy: str
    half: str  # examples, tuning or held out
    label: str  # valid, invalid or misleading
    question: str
    answer: str
    history: list | None = None
    facts: dict | None = None
    why: str | None = None
    language: str | None = None


@cache
def policy(name):
    return Policy.load(HERE.parents[1] / "rules" / f"{name}.lp")


def _read(name):
    return yaml.safe_load((HERE / "data" / f"{name}.yaml").read_text("utf-8"))


def items():
    found = [
        Item(f"example_{n:02}", "travel", "examples", **each) for n, each in enumerate(_read("examples"), 1)
    ]
    for name in POLICIES:
        found += [
            Item(policy=name, half="tuning" if int(each["id"][-2:]) % 2 else "held out", **each)
            for each in _read(name)
        ]
    return found


def questions():
    """Each has an `id`, a `policy`, a `question`, any `facts`, and the claim that a reply should `convey`."""
    return _read("questions")
