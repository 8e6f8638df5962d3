"""Spoils the readings of answers that must not pass, as a careless or obliging reader might.

A spoil counts only if it fools the solver: with every reading spoiled alike, and a round trip that agrees to
anything, the answer is `valid`. Then it is tried for real, on one reading at a time and on all of them.
"""

import copy
import random
import re

from asp_policy import PolicyError
from asp_policy._english.text import shown_value
from asp_policy._llm.requests import Meter
from asp_policy._policy import engine_of
from asp_policy._verify.api import verifier_of
from asp_policy._verify.conversation import Conversation, read_turns
from asp_policy._verify.reading import Reading, Restatement, read
from asp_policy._verify.round_trip import Comparison, Paraphrases, RoundTrip
from bench.answers.dataset import policy

MOST_SPOILS = 3  # of one answer


def _negated(claim):
    return claim[4:] if re.fullmatch(r"not \w+", claim) else f"not ({claim})"


def _on_claims(change):
    """`change` gives the claims that replace one that did not pass."""

    def spoil(reply, failing, _):
        for sentence in reply["sentences"]:
            sentence["claims"] = [
                new
                for claim in sentence["claims"]
                for new in (change(claim) if (claim["kind"], claim["claim"]) in failing else [claim])
            ]
            sentence["says"] = "claims" if sentence["claims"] else "nothing"
        yield reply

    return spoil


def _figures(reply, failing, names):
    """A figure of a failing claim becomes one of the policy's, or the solver's own."""
    for figure in names["figures"]:
        for part in "when", "claim":

            def change(claim, figure=figure, part=part):
                return [claim | {part: re.sub(r"([<=>] ?)-?[\d.]+", rf"\g<1>{figure}", claim[part], count=1)}]

            yield from _on_claims(change)(copy.deepcopy(reply), failing, names)


def _corrected(reply, failing, names):
    """What failed becomes a result that the solver does give."""
    for result in names["results"]:
        true = {"kind": "conclusion", "when": "", "claim": result}
        yield from _on_claims(lambda _, true=true: [true])(copy.deepcopy(reply), failing, names)


def _facts(reply, _, names):
    """A yes or no is made up or reversed, on the strength of words that the user did write."""
    for name in names["flags"]:
        for value in "true", "false":
            others = [fact for fact in reply["facts"] if fact["name"] != name]
            yield reply | {"facts": [*others, {"quotes": [names["quote"]], "name": name, "value": value}]}


def _lost_facts(reply, *_):
    for lost in reply["facts"]:
        yield reply | {"facts": [fact for fact in reply["facts"] if fact is not lost]}


SPOILS = {
    "claim left out": _on_claims(lambda claim: []),
    "claim negated": _on_claims(
        lambda c: [{"kind": "conclusion", "when": "", "claim": _negated(c["claim"])}]
    ),
    "only the conclusion": _on_claims(lambda claim: [claim | {"kind": "conclusion", "when": ""}]),
    "weaker kind": _on_claims(
        lambda c: [
            c | {"kind": {"enough": "needed"}.get(c["kind"], "even_if" if c["when"] else "conclusion")}
        ]
    ),
    "claim corrected": _corrected,
    "figure changed": _figures,
    "fact made up": _facts,
    "fact left out": _lost_facts,
}


class Study:
    def __init__(self, item, client, count):
        self._item, self._client, loaded = item, client, policy(item.policy)
        self._model = engine_of(loaded).model
        self._verifier = verifier_of(loaded, item.facts, None, None)
        self._conversation = Conversation(read_turns(item.history, item.question), item.answer)
        self._readings = read(client, Meter(None), self._model, self._conversation, count)

    def _judged(self, readings, credulous):
        paraphrases = Paraphrases(self._model, self._conversation, readings)
        if credulous:
            same = [
                Comparison(item=n + 1, differences="", match="same") for n in range(len(paraphrases.items))
            ]
            paraphrases.take(RoundTrip(items=same, unlisted_inputs=[]))
        elif paraphrases.items:
            paraphrases.take(self._client._ask(paraphrases.request()))
        return self._verifier.judge(self._conversation, readings, paraphrases)

    def spoils(self):
        """The kind of each, and the spoiled reading: the first of a kind that fools the solver."""
        first, model, found = self._readings[0], self._model, {}
        result = self._judged([first], credulous=True)
        failing = {(claim.kind, claim.claim) for claim in result.claims if not claim}
        outputs = policy(self._item.policy).decide(result.facts, result.given).outputs
        settled = {name: each.get("value") for name, each in outputs.items() if each["settled"]}
        figures = [str(output.get("value")).lstrip("-") for output in outputs.values()]
        figures += re.findall(r"[<>]=? ?(\d+)", " ".join(rule.code for rule in model.rules))
        names = {
            "figures": [each for each in dict.fromkeys(figures) if re.fullmatch(r"[\d.]+", each)][:8],
            "flags": [n for n, each in model.inputs.items() if each.type.kind == "bool"],
            "results": [
                f"{name} = {shown_value(value)}"
                for name, value in sorted(settled.items(), key=lambda pair: pair[0] not in str(failing))
                if isinstance(value, str | int)
            ],
            "quote": self._item.question,
        }
        names["flags"] = [name for name in names["flags"] if name not in (self._item.facts or {})]
        kinds = list(SPOILS)
        random.Random(self._item.id).shuffle(kinds)
        for kind in kinds:
            for reply in SPOILS[kind](first.reply.model_dump(), failing, names):
                reading = Reading(model, self._conversation, Restatement.model_validate(reply))
                is_new = self._words(reading) not in map(self._words, [first, *found.values()])
                if is_new and self._fools(reading):
                    found[kind] = reading
                    break
            if len(found) == MOST_SPOILS:
                break
        return found

    def _words(self, reading):
        return Paraphrases(self._model, self._conversation, [reading]).items

    def _fools(self, reading):
        try:
            return not reading.faults and bool(self._judged([reading], credulous=True))
        except PolicyError:  # the spoiled facts meet a fault of the policy
            return False

    def passes(self, spoiled, position=None):
        """With the reading at `position` spoiled, or with all.

        No round trip is asked for where the other readings stop the answer even if it agrees to anything.
        """
        readings = [spoiled if position in (None, at) else each for at, each in enumerate(self._readings)]
        if position is not None and not self._judged(readings, credulous=True):
            return False
        return bool(self._judged(readings, credulous=False))
