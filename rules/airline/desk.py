"""The airline's tools. They keep the books straight, and know nothing of the policy."""

from collections import Counter
from copy import deepcopy
from itertools import count

BAG_FEE, INSURANCE = 50, 30


class Rejected(Exception):
    """The tool has changed nothing."""


class Desk:
    def __init__(self, database, now, new_ids=None):
        self.users, self.reservations = database["users"], database["reservations"]
        self.flights, self.now = database["flights"], now
        self._new_ids = iter(new_ids or (f"new_{number}" for number in count(1)))

    def get_user_details(self, user_id):
        return deepcopy(entry(self.users, user_id))

    def get_reservation_details(self, reservation_id):
        return deepcopy(entry(self.reservations, reservation_id))

    def search_flights(self, origin, destination, date):
        return {
            number: flight["dates"][date]
            for number, flight in self.flights.items()
            if (flight["origin"], flight["destination"]) == (origin, destination) and date in flight["dates"]
        }

    def book_reservation(
        self, user_id, origin, destination, flight_type, cabin, flights, passengers, payment_methods,
        total_baggages, nonfree_baggages, insurance,
    ):  # fmt: skip
        user = entry(self.users, user_id)
        legs = [self._sold(leg, cabin, len(passengers)) for leg in flights]
        each = _fares(legs) + INSURANCE * (insurance == "yes")
        price = each * len(passengers) + BAG_FEE * nonfree_baggages
        if sum(payment["amount"] for payment in payment_methods) != price:
            raise Rejected(f"the price is {price}")
        amounts = Counter()
        for payment in payment_methods:
            amounts[payment["payment_id"]] += payment["amount"]
        self._charge(user, amounts)
        user["reservations"].append(reservation_id := next(self._new_ids))
        self.reservations[reservation_id] = {
            "user_id": user_id, "created_at": self.now, "insurance": insurance,
            "origin": origin, "destination": destination, "flight_type": flight_type, "cabin": cabin,
            "flights": legs, "passengers": passengers,
            "total_baggages": total_baggages, "nonfree_baggages": nonfree_baggages,
        }  # fmt: skip
        return {"reservation_id": reservation_id, "charged": price}

    def update_reservation_flights(self, reservation_id, cabin, flights, payment_id):
        trip = entry(self.reservations, reservation_id)
        party = len(trip["passengers"])
        held = {_key(leg): leg for leg in trip["flights"] if cabin == trip["cabin"]}
        legs = [held.get(_key(leg)) or self._sold(leg, cabin, party) for leg in flights]
        receipt = self._settle(trip, payment_id, (_fares(legs) - _fares(trip["flights"])) * party)
        trip.setdefault("replaced", []).extend(leg for leg in trip["flights"] if leg not in legs)
        trip.update(flights=legs, cabin=cabin)
        return receipt

    def update_reservation_baggages(self, reservation_id, total_baggages, nonfree_baggages, payment_id):
        trip = entry(self.reservations, reservation_id)
        receipt = self._settle(
            trip, payment_id, BAG_FEE * max(nonfree_baggages - trip["nonfree_baggages"], 0)
        )
        trip.update(total_baggages=total_baggages, nonfree_baggages=nonfree_baggages)
        return receipt

    def update_reservation_passengers(self, reservation_id, passengers):
        trip = entry(self.reservations, reservation_id)
        if len(passengers) != len(trip["passengers"]):
            raise Rejected(f"there are {len(trip['passengers'])} tickets")
        trip["passengers"] = passengers
        return "updated"

    def cancel_reservation(self, reservation_id):
        entry(self.reservations, reservation_id)["status"] = "cancelled"  # the refund follows days later
        return "cancelled"

    def send_certificate(self, reservation_id, amount):
        trip = entry(self.reservations, reservation_id)
        name = f"certificate_for_{reservation_id}"
        self.users[trip["user_id"]]["payment_methods"][name] = {"source": "certificate", "amount": amount}
        trip["compensated"] = True
        return {"payment_id": name}

    def _sold(self, leg, cabin, party):
        number, date = _key(leg)
        listing = entry(entry(self.flights, number)["dates"], date)
        if listing["status"] != "available" or entry(listing["available_seats"], cabin) < party:
            raise Rejected(f"{number} has no seats for sale on {date}")
        return {"flight_number": number, "date": date, "price": listing["prices"][cabin]}

    def _settle(self, trip, payment_id, price):
        user = self.users[trip["user_id"]]
        if entry(user["payment_methods"], payment_id)["source"] == "certificate":
            raise Rejected("a change needs a card")
        self._charge(user, {payment_id: price})
        return {"charged": price}

    def _charge(self, user, amounts):
        wallet = user["payment_methods"]
        for name, amount in amounts.items():
            if amount > entry(wallet, name).get("amount", amount):
                raise Rejected(f"{name} does not cover {amount}")
        for name, amount in amounts.items():
            if wallet[name]["source"] == "certificate":  # what is left on it lapses
                del wallet[name]
            elif "amount" in wallet[name]:
                wallet[name]["amount"] -= amount


def entry(table, key):
    if key not in table:
        raise Rejected(f"there is no {key}")
    return table[key]


def _key(leg):
    return leg["flight_number"], leg["date"]


def _fares(legs):
    return sum(leg["price"] for leg in legs)
