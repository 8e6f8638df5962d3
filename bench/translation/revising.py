"""A policy is signed, and then a definition in its document changes."""

from asp_policy import Policy, amend, sign_off
from asp_policy._review.records import option_for
from bench.translation.planted import DOCUMENT, VOCABULARY
from bench.translation.session import summary

CASE = {"hire_days": 18, "quoted_price": 500}


def _agreeing(policy, question):
    """The answer of an owner who finds the policy right as it is."""
    if question["facts"] is not None and question["output"]:
        return option_for(policy.decide(question["facts"]).outputs[question["output"]]["value"]).label
    return "As the words are usually meant." if question["kind"] == "vague" else "accept"


def report(session):
    folder, text = session.folder("revised"), DOCUMENT.read_text("utf-8")
    (document := folder / DOCUMENT.name).write_text(text, "utf-8")
    if (first := session.translate(document, folder, vocabulary=VOCABULARY)) is None:
        return
    path = first.files["policy"]
    amend(path, {question["id"]: _agreeing(Policy.load(path), question) for question in first.questions})
    sign_off(path, by="owner_1")
    document.write_text(text.replace("more than 14 days", "more than 21 days"), "utf-8")
    if (second := session.translate(document, folder, vocabulary=VOCABULARY)) is None:
        return
    yield from (*summary(first), *summary(second))
    for name, policy in (
        ("The signed version, still in force", Policy.load(path, require_signoff=True)),
        ("Its successor", Policy.load(second.files["policy"])),
    ):
        discount = policy.decide(CASE).outputs["discount"]["value"]
        yield f"{name}: the discount on 18 days at EUR 500 is {discount}."
    yield "The owner is asked:"
    yield from (f"  {question['id']}: {question['text']}" for question in second.questions)
