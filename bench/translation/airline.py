"""tau-bench's airline policy, translated against its tools and records, guards the recorded runs."""

import json
from collections import Counter, defaultdict
from contextlib import suppress

from asp_policy import DecisionLog, Guard
from asp_policy._model.values import show_members
from asp_policy._policy import engine_of
from bench.airline.replaying import NEW_IDS, NOW, Terse, load, replay
from bench.translation.session import HERE, summary
from rules.airline.desk import Desk, Rejected
from rules.airline.guarding import POLICY

NEEDS = "tau-bench/db_trimmed.json"
_EXAMPLES = 4  # tasks, for each kind of difference


def looked_up(desk, call):
    """All the code that there is between the tools and the policy: it fetches records, and maps nothing."""

    def listing(leg):
        flight = desk.flights.get(leg["flight_number"], {})
        return leg | flight | flight.get("dates", {}).get(leg["date"], {})

    arguments, name = call.arguments, call.arguments.get("reservation_id")
    trip = desk.reservations.get(name, {})
    user_id = trip.get("user_id") or arguments.get("user_id")
    user = desk.users.get(user_id)
    earlier = (past for past in call.history if past.state == "done")
    return {
        "now": desk.now,
        "user": user and user | {"user_id": user_id, "payment_methods": [*user["payment_methods"].values()]},
        "reservation": trip,
        "reserved_flights": list(map(listing, trip.get("flights", []))),
        "requested_flights": list(map(listing, arguments.get("flights", []))),
        "earlier_calls": [
            {"tool": p.tool} for p in earlier if name and p.arguments.get("reservation_id") == name
        ],
    }


def _reasons(policy, claim, facts):
    refusals = engine_of(policy).model.outputs[claim.removesuffix("allowed") + "refusals"]
    members = show_members(refusals.type)
    return tuple(member for member in members if policy.verdict(f"{refusals.name}({member})", facts))


def _guarded(policy, result, log, desk, writes):
    """For each write, the verdict and its reasons. One that only the conversation could settle is allowed."""
    guard, lacking = Guard(policy, log=log, log_only=True), {item["name"] for item in result.lacking}
    for tool, claim in result.claims.items():
        protect = guard.tool(
            claim, arguments=lambda given: {"arguments": given}, lookup=lambda c: looked_up(desk, c)
        )
        protect(getattr(desk, tool))
    for write in writes:
        with suppress(Rejected):
            guard.call(write.tool, write.arguments)
        [decision] = log.search(limit=1)
        missing = {fact["name"].partition("[")[0] for fact in decision.result.get("missing", ())}
        if decision.verdict == "invalid":
            yield "refused", _reasons(policy, result.claims[write.tool], decision.facts)
        elif decision.verdict == "valid" or (decision.verdict == "open" and missing and missing <= lacking):
            yield "allowed", ()
        else:
            errors = [error["message"] for error in decision.result.get("errors", ())]
            yield (
                decision.verdict,
                (*sorted(missing - lacking), *errors[:1], *filter(None, [decision.result.get("reason")])),
            )


def report(session, data):
    schema = [HERE / "airline.tools.json", HERE / "airline.schema.json"]
    folder, document = session.folder("guarding"), data / "tau-bench" / "policy_tau1.md"
    if (result := session.translate(document, folder, schema=schema, name="airline")) is None:
        return
    yield from summary(result)
    database, runs, _ = load(data / "tau-bench")
    changeable = json.dumps({key: database[key] for key in ("users", "reservations")})
    ours, translated = Terse.load(POLICY), Terse.load(result.files["policy"])
    counts, differences = Counter(), defaultdict(list)
    with DecisionLog(folder / "decisions.db") as log:
        for run in runs:
            writes = replay(ours, log, database, [run], assume=True)
            desk = Desk(database | json.loads(changeable), NOW, NEW_IDS)
            for write, (verdict, reasons) in zip(
                writes, _guarded(translated, result, log, desk, writes), strict=True
            ):
                theirs = {"valid": "allowed", "invalid": "refused"}.get(write.verdict, write.verdict)
                counts[theirs, verdict] += 1
                if theirs != verdict:
                    differences[write.tool, theirs, write.broken, verdict, reasons].append(write.task)
    yield f"\n{counts.total()} writes, with what the customer said taken in the agent's favour:\n"
    yield "| rules/airline.lp | translated | writes |\n| --- | --- | --- |"
    yield from (f"| {one} | {other} | {count} |" for (one, other), count in counts.most_common())
    yield "\n| tool | rules/airline.lp | translated | writes | tasks |\n" + "| --- " * 5 + "|"
    for (tool, theirs, broken, verdict, reasons), tasks in sorted(differences.items()):
        sides = (
            f"{word}{': ' * bool(why)}{', '.join(why)}"
            for word, why in ((theirs, broken), (verdict, reasons))
        )
        some = ", ".join(map(str, sorted({*tasks})[:_EXAMPLES]))
        yield f"| {tool} | {' | '.join(sides)} | {len(tasks)} | {some} |"
