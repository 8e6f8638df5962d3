"""Scripted restatements, and the policies that they are judged by."""

from bench.answers.dataset import policy, restatement
from bench.answers.misreadings import verified

BOOK = [None, "booking_allowed"]
CHEAP = "My domestic trip costs €640. Can I book?"
CHEAP_FACTS = {"international": ["My domestic trip", False], "cost_eur": ["costs €640", 640]}
DEAR = "My domestic trip costs €2,500. Can I book?"
DEAR_FACTS = {"international": ["My domestic trip", False], "cost_eur": ["costs €2,500", 2500]}
UNSIGNED = "My domestic trip costs €2,500, and my manager has not signed off. Can I book?"
UNSIGNED_FACTS = DEAR_FACTS | {"manager_approved": ["my manager has not signed off", False]}


def judged(question, stated, answer, *claims, on="travel", trusted=None, known=None, **rest):
    """One reading, which stands for any number that agree."""
    reply = restatement(answer, claims, stated, **rest)
    return verified(policy(on) if isinstance(on, str) else on, question, answer, [reply], trusted, known)


def messages(result):
    return " ".join(doubt.message for doubt in result.doubts)
