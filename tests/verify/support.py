"""Scripted readings and round trips."""

import re
from functools import cache
from pathlib import Path

from asp_policy import ModelClient, Policy, verify

RULES = Path(__file__).parents[2] / "rules"
BOOK = ("conclusion", "", "booking_allowed")
CHEAP = "My domestic trip costs €640. Can I book?"
CHEAP_FACTS = {"international": ("domestic", "false"), "cost_eur": ("€640", "640")}


@cache
def policy(name):
    return Policy.load(RULES / f"{name}.lp")


def restatement(facts, *sentences):
    """A sentence is a list of (kind, when, claim), or None if it is inexpressible."""
    return {
        "facts": [
            {"quotes": [quote], "name": name, "value": value} for name, (quote, value) in facts.items()
        ],
        "sentences": [
            {
                "number": number,
                "says": "inexpressible" if claims is None else "claims" if claims else "nothing",
                "claims": [dict(zip(("kind", "when", "claim"), each, strict=True)) for each in claims or ()],
            }
            for number, claims in enumerate(sentences, 1)
        ],
    }


def round_trip(text, matches=None, unlisted=()):
    """Every item is the same, but those that hold a key of `matches`."""
    items = re.findall(r"^(\d+)\. ((?:Fact|Sentence \d+): .*)$", text, re.MULTILINE)
    found = [(int(n), [m for key, m in (matches or {}).items() if key in words]) for n, words in items]
    return {
        "items": [{"item": n, "differences": "", "match": [*match, "same"][0]} for n, match in found],
        "unlisted_inputs": list(unlisted),
    }


def faithful(reading):
    """A script for the loopback server."""
    return lambda call: round_trip(call.text) if call.task == "RoundTrip" else reading


class Scripted(ModelClient):
    """Gives each approach its own reading, with no server."""

    def __init__(self, *readings, **checks):
        super().__init__("scripted", concurrency=1)
        self.readings, self.checks, self.requests = readings, checks, []

    def _ask(self, request):
        from asp_policy._verify.reading import APPROACHES

        self.requests.append(request)
        if request.task == "RoundTrip":
            return request.reply.model_validate(round_trip(request.prompt, **self.checks))
        at = next(at for at, approach in enumerate(APPROACHES) if request.prompt.endswith(approach))
        return request.reply.model_validate(self.readings[at])


def verified(question, answer, *readings, on="travel", facts=None, history=None, given=None, **checks):
    options = {"history": history, "given": given, "readings": len(readings), "trim": False}
    return verify(policy(on), question, answer, facts, client=Scripted(*readings, **checks), **options)
