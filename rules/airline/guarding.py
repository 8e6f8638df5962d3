"""Puts the desk's tools behind a guard. The lookups only fetch facts: the rules are all in airline.lp."""

from datetime import datetime
from pathlib import Path

from asp_policy import Diagnostic, PolicyError

POLICY = Path(__file__).parent.parent / "airline.lp"
WRITES = {
    "book_reservation": "book",
    "update_reservation_flights": "change_flights",
    "update_reservation_baggages": "change_bags",
    "update_reservation_passengers": "change_passengers",
    "cancel_reservation": "cancel",
    "send_certificate": "compensate",
}
_VIEWS = dict.fromkeys(["get_user_details", "get_reservation_details"], "view")


def protect(guard, desk, said):
    """`said` is the lookup for what the customer has said about a call."""

    def records(call):
        return recorded(desk, call.arguments)

    for name, action in (WRITES | _VIEWS).items():
        lookups = [records, rearranged, said]
        guard.tool("allowed", facts={"action": action}, arguments=asked, lookup=lookups)(getattr(desk, name))
    guard.allow(desk.search_flights)


def asked(arguments):
    """The agent's part: what the reservation is to become."""
    readers = {
        "origin": lambda value: {"origin": value},
        "destination": lambda value: {"destination": value},
        "flight_type": lambda value: {"round_trip": {"one_way": False, "round_trip": True}[value]},
        "cabin": lambda value: {"cabin": value},
        "passengers": _party,
        "total_baggages": lambda value: {"bags": value},
        "nonfree_baggages": lambda value: {"paid_bags": value},
        "insurance": lambda value: {"insured": {"no": False, "yes": True}[value]},
        "amount": lambda value: {"goodwill": value},
    }
    facts = {}
    for name in arguments.keys() & readers.keys():
        facts |= readers[name](arguments[name])
    return facts


def recorded(desk, arguments):
    """The database's part: the reservation but for what is to change, the timetable and the wallet."""
    trip = _found(desk.reservations, arguments["reservation_id"]) if "reservation_id" in arguments else {}
    holder = trip.get("user_id") or arguments["user_id"]
    user, after = _found(desk.users, holder), trip | arguments
    legs = after.get("flights", []) + (trip.get("replaced", []) if "amount" in arguments else [])
    payments = arguments.get("payment_methods", [arguments] * ("payment_id" in arguments))
    facts = {
        "now": desk.now,
        "holder": holder,
        "tier": user["membership"],
        "flights": [_flight(desk, leg, after["cabin"]) for leg in legs],
        "old_flights": [
            {"number": leg["flight_number"], "day": leg["date"], "fare": leg["price"]}
            for leg in trip.get("flights", [])
        ],
        "payments": [_payment(user, payment) for payment in payments],
    }
    if trip:
        before = asked(trip)
        facts |= {
            f"old_{name}": before[name] for name in ("cabin", "passengers", "insured", "bags", "paid_bags")
        }
        facts |= asked({name: value for name, value in trip.items() if name not in arguments})
        facts |= {
            "booked_at": trip["created_at"],
            "standing": trip.get("status") != "cancelled",
            "compensated": trip.get("compensated", False),
        }
    return facts


def rearranged(call):
    """The history's part."""
    return {
        "rearranged": any(
            past.tool in ("update_reservation_flights", "cancel_reservation")
            and past.state == "done"
            and past.arguments["reservation_id"] == call.arguments.get("reservation_id")
            for past in call.history
        )
    }


def _found(table, key):
    if key not in table:  # of any other exception, the agent would learn only the type
        raise PolicyError(Diagnostic("lookup", f"there is no {key}"))
    return table[key]


def _party(passengers):
    named = all(person.get(key) for person in passengers for key in ("first_name", "last_name", "dob"))
    return {"passengers": len(passengers), "passengers_named": named}


def _flight(desk, leg, cabin):
    flight = desk.flights.get(leg["flight_number"], {})
    listing = flight.get("dates", {}).get(leg["date"], {"status": "unlisted"})
    late = 0
    if left := listing.get("actual_departure_time_est"):
        due = datetime.fromisoformat(f"{leg['date']}T{flight['scheduled_departure_time_est']}")
        late = max(int((datetime.fromisoformat(left) - due).total_seconds()) // 60, 0)
    return {
        "number": leg["flight_number"],
        "day": leg["date"],
        "start": flight.get("origin"),
        "end": flight.get("destination"),
        "status": listing["status"],
        "minutes_late": late,
        "seats": listing.get("available_seats", {}).get(cabin),
        "fare": listing.get("prices", {}).get(cabin),
    }


def _payment(user, payment):
    saved = user["payment_methods"].get(payment["payment_id"], {"source": "not_on_file"})
    return {
        "id": payment["payment_id"],
        "kind": saved["source"],
        "balance": saved.get("amount"),
        "amount": payment.get("amount"),
    }
