"""Puts one run's writes through the example's guard, which only logs, so that the run goes on as it did."""

import json
from dataclasses import dataclass
from pathlib import Path

from asp_policy import CheckResult, Guard, Policy
from rules.airline.desk import Desk, Rejected
from rules.airline.guarding import WRITES, asked, protect, recorded

DATA = Path(__file__).parents[3] / "shared" / "data" / "tau-bench"
NOW = "2024-05-15T15:00:00"
NEW_IDS = ("HATHAT", "HATHAU", "HATHAV")  # by which the recorded calls refer to their own bookings
# The answers that favour the agent most. So does the choice of a complaint, and of the customer, below.
ASSUMED = {"confirmed": True, "insurance_offered": True, "reason": "health"}


@dataclass(frozen=True)
class Write:
    task: int
    tool: str
    arguments: dict
    verdict: str
    broken: tuple[str, ...]  # whatever the unknown facts are
    missing: tuple[str, ...]
    ran: bool  # the tool itself accepted it


class Terse(Policy):
    """Explains only `open`. Nothing here reads the other explanations, which take most of the time."""

    def check(self, claim, facts=None, given=None, timeout=None):
        verdict = self.verdict(claim, facts, given, timeout)
        if verdict in ("valid", "invalid"):
            return CheckResult(verdict, claim, given, {"name": self.name, "digest": self.digest})
        return super().check(claim, facts, given, timeout)


class ForgetfulDesk(Desk):
    """Charges for a new cabin and does not record it, as the original tool does."""

    def update_reservation_flights(self, reservation_id, cabin, flights, payment_id):
        trip = self.reservations.get(reservation_id, {})
        before = trip.get("cabin")
        receipt = super().update_reservation_flights(reservation_id, cabin, flights, payment_id)
        trip["cabin"] = before
        return receipt


def load(folder=DATA):
    """The database; then the agent's runs, and each task's expected actions, as (task, calls)."""
    lines = (folder / "gpt4o_tool_calls_tau1.jsonl").read_text("utf-8").splitlines()
    records = [json.loads(line) for line in lines]
    runs = [(r["task_id"], [(c["name"], c["arguments"]) for c in r["tool_calls"]]) for r in records]
    expected = {r["task_id"]: [(c["name"], c["kwargs"]) for c in r["expected_actions"]] for r in records}
    return json.loads((folder / "db_trimmed.json").read_text("utf-8")), runs, sorted(expected.items())


def replay(policy, log, database, runs, *, assume, desk_class=Desk):
    """Each run starts from the same database. Calls that only read change nothing, and are passed over."""
    changeable = json.dumps({key: database[key] for key in ("users", "reservations")})
    writes = []
    for task, calls in runs:
        if calls := [(tool, arguments) for tool, arguments in calls if tool in WRITES]:
            desk = desk_class(database | json.loads(changeable), NOW, NEW_IDS)
            writes += _run(policy, log, desk, task, calls, assume)
    return writes


def _run(policy, log, desk, task, calls, assume):
    def said(call):
        holder = recorded(desk, call.arguments)["holder"]
        return ASSUMED | {"customer": holder, "complaint": complaint} if assume else {}

    guard, complaint = Guard(policy, log=log, log_only=True), None
    protect(guard, desk, said)
    for tool, arguments in calls:
        if tool == "send_certificate":
            arguments, complaint = _best_excuse(policy, desk, **arguments)
        try:
            guard.call(tool, arguments)
            ran = True
        except Rejected:
            ran = False
        [decision] = log.search(limit=1)
        broken = _broken(policy, decision.facts) if decision.verdict == "invalid" else ()
        missing = tuple(fact["name"] for fact in decision.result.get("missing", ()))
        yield Write(task, tool, arguments, decision.verdict, broken, missing, ran)


def _best_excuse(policy, desk, user_id, amount):
    """The original tool names no reservation. This finds the one, and the complaint, that break least."""

    def faults(excuse):
        arguments, complaint = excuse
        facts = (
            asked(arguments) | recorded(desk, arguments) | {"action": "compensate", "complaint": complaint}
        )
        trip = desk.reservations[arguments["reservation_id"]]
        broken = _broken(policy, facts | {"rearranged": "replaced" in trip or "status" in trip})
        return any(rule.startswith("really_") for rule in broken), len(broken)

    excuses = [
        ({"reservation_id": trip, "amount": amount}, complaint)
        for trip in desk.users[user_id]["reservations"]
        for complaint in ("cancellation", "delay")
    ]
    return min(excuses, key=faults)


def _broken(policy, facts):
    """All of them, where an explanation would cite only enough to refuse the call."""
    output = policy.decide(facts).outputs["broken"]
    return tuple(output["value"] if output["settled"] else output["certain"])
