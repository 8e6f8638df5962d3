"""A recording of the first release. Its second tries are keyed by a hash of the replies before them."""

from pathlib import Path

from asp_policy import Constraints, ModelClient, Policy, follows, verify

RECORDING = Path(__file__).parent / "v1" / "recording" / "recording.jsonl"
POLICY = """
%@ input cost_eur: int 0.. "What does the trip cost, in euros?"
%@ output booking_allowed: bool "The trip may be booked."
booking_allowed :- cost_eur(C), C <= 1000.
"""


def run(client):
    verified = verify(
        Policy.parse(POLICY), "My trip costs €640. Can I book?", "Yes.", client=client, readings=1
    )
    constraints = Constraints.from_instruction("Be polite. Use no commas.", client=client)
    judged = follows(constraints, "Thank you", client=client)
    return verified.verdict, [item.holds for item in judged.constraints]


def test_every_reply_is_replayed():
    client = ModelClient(recording=RECORDING, replay=True)
    assert run(client) == ("valid", [None, True])  # the judge refused
    assert (client.usage.calls, client.usage.replayed) == (0, len(RECORDING.read_text().splitlines()))
