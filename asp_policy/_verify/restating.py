"""Asks a model for independent restatements. It sees the vocabulary, and never a rule or a trusted fact."""

from __future__ import annotations

from dataclasses import replace

from asp_policy._llm.client import ModelClient
from asp_policy._llm.prompts import prompt, quoted
from asp_policy._llm.requests import Request
from asp_policy._verify.evidence import Evidence
from asp_policy._verify.reading import Reading
from asp_policy._verify.replies import Restatement

APPROACHES = prompt(__package__, "approaches").split("\n\n")
_FAULTS_SENT = 10


def restate(client: ModelClient, question: Evidence, answer: Evidence, count: int) -> list[Reading]:
    texts = {"question": question.passage.text, "answer": answer.passage.text}

    def read(approach: str) -> Reading:
        request = Request(
            reply=Restatement,
            system=prompt(__package__, "restate_system", logic=prompt(__package__, "logic")),
            shared=quoted("vocabulary", question.vocabulary.described()),
            prompt=prompt(
                __package__, "restate", approach=approach, **{k: quoted(k, t) for k, t in texts.items()}
            ),
            max_tokens=2000 + sum(map(len, texts.values())),
        )
        reply = client._ask(request)
        reading = Reading(reply, question, answer)
        if not reading.faults:
            return reading
        # Only faults of form go back. A model that heard our doubts could word its way around them.
        faults = "\n".join(f"- “{fault.quote}”: {fault.message}" for fault in reading.faults[:_FAULTS_SENT])
        turn = reply, prompt(__package__, "mend", faults=quoted("faults", faults))
        return Reading(client._ask(replace(request, turns=(turn,))), question, answer)

    return client._map(read, APPROACHES[:count])
