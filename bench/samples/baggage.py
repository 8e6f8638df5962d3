"""rules/baggage.lp. The claim is on the fees, since they rest on all but one of its rules."""

import z3

from bench.samples.encoding import cents

CLAIM = "bag_fees <= 150"
TABLE, MOST_ROWS = "bags", 4
# Each zone's regions, and the prices of the first three places.
ZONES = {
    "domestic": ("us puerto_rico virgin_islands", (40, 45, 150)),
    "canada": ("canada", (35, 45, 150)),
    "nearby": ("mexico caribbean el_salvador central_america guyana suriname", (35, 45, 200)),
    "cuba": ("cuba", (35, 150, 200)),
    "haiti": ("haiti", (35, 65, 200)),
    "near_south": ("panama colombia ecuador peru", (45, 100, 200)),
    "far_south": ("south_america", (60, 100, 200)),
    "atlantic": ("europe israel qatar", (75, 100, 200)),
    "asia": ("india china japan south_korea hong_kong", (75, 100, 200)),
    "oceania": ("australia new_zealand", (75, 100, 200)),
}
ZONE = {region: zone for zone, (regions, _) in ZONES.items() for region in regions.split()}
# The free places that each gives on any route.
CABINS = {"basic_economy": 0, "main_cabin": 0, "main_plus": 1, "premium_economy": 2, "business": 2}
CABINS |= {"first": 2, "flagship_business_plus": 3, "flagship_first": 3}
TIERS = {"gold": 1, "ruby": 1, "gol_diamond": 1, "platinum": 2, "sapphire": 2}
TIERS |= {"platinum_pro": 3, "executive_platinum": 3, "emerald": 3}
MILITARY = {"none": 0, "personal_travel": 3, "on_orders": 5}
GENEROUS = ("business", "first", "flagship_business_plus", "flagship_first")
LOWER_SIZE_FEE = ("near_south", "far_south", "atlantic")
BOXES = {"carry_on": (22, 14, 9), "personal_item": (18, 14, 8)}
ROOMS = {"carry_on": "overhead", "garment_bag": "overhead", "personal_item": "under_seat"}
KINDS = ["checked", "care_item", *ROOMS]
SIDES = ("length", "width", "height")


def draw(rng, money):
    def bag():
        kind = rng.choices(KINDS, [6, 1, 2, 1, 2])[0]
        greatest = (38, 26, 18, 85) if kind == "checked" else (24, 15, 10, 30)
        cells = [rng.randint(most // 2, most) for most in greatest]
        return {"kind": kind, **dict(zip((*SIDES, "weight"), cells, strict=True))}

    return {
        "fare": money(rng.randrange(50_00, 3000_00)),
        "cabin": rng.choices(list(CABINS), [6, 8, 2, 1, 1, 1, 1, 1])[0],
        "region": rng.choice(list(ZONE)),
        "direction": rng.choice(["from_us", "to_us"]),
        "status": [tier for tier in TIERS if rng.random() < 0.03],
        "cardholder": rng.random() < 0.2,
        "military": rng.choices(list(MILITARY), [18, 1, 1])[0],
        "own_flights": rng.random() < 0.8,
        "bags": [bag() for _ in range(rng.randint(1, MOST_ROWS))],
    }


def _free_places(facts, zone):
    cabin, short = facts["cabin"], zone in ("domestic", "canada")
    leaving = facts["direction"] == "from_us"
    route = (not short and zone != "nearby") or (facts["region"] == "el_salvador" and leaving)
    own = CABINS[cabin] + (route and cabin in ("main_cabin", "main_plus")) + (cabin == "first" and not short)
    places = [own, 2 * (zone == "cuba" and not leaving)]
    if facts["own_flights"]:
        places += [facts["cardholder"] and zone == "domestic", MILITARY[facts["military"]]]
        places += [TIERS[tier] for tier in facts["status"]]
    return max(places)


def _checked(bags):
    rooms = set()
    for row, bag in enumerate(bags, 1):
        kind, sides = bag["kind"], sorted((bag["length"], bag["width"], bag["height"]), reverse=True)
        if kind in ROOMS:
            fits = all(map(int.__le__, sides, BOXES[kind])) if kind in BOXES else sum(sides) <= 51
            if fits and ROOMS[kind] not in rooms:
                rooms.add(ROOMS[kind])
                continue
        if kind != "care_item":
            yield row, sum(sides), bag["weight"]


def _bill(facts):
    """The refused rows, and the fees in dollars."""
    zone, refused, surcharges, savings = ZONE[facts["region"]], [], 0, []
    generous = facts["cabin"] in GENEROUS or zone == "oceania"
    for row, size, weight in _checked(facts["bags"]):
        if size > 115 or weight > (70 if zone in ("atlantic", "oceania") else 100):
            refused.append(row)
        large = 0 if size <= 62 else 30 if size <= 65 else 150 if zone in LOWER_SIZE_FEE else 200
        heavy = 0 if weight <= 50 else 30 if weight <= 53 else 200 if zone == "cuba" else 100
        paid = max(large, heavy if weight <= 70 else 450 if zone == "asia" else 200)
        surcharges += paid
        savings.append(paid - large if generous and weight <= 70 else 0)
    if refused:
        return refused, None
    free, prices = _free_places(facts, zone), ZONES[zone][1]
    places = sum(prices[place] if place < 3 else 200 for place in range(free, len(savings)))
    return refused, places + surcharges - sum(sorted(savings, reverse=True)[:free])


def holds(facts):
    refused, fees = _bill(facts)
    return not refused and fees <= 150


def outputs(facts):
    refused, fees = _bill(facts)
    return {
        "accepted": not refused,
        "refused": [{"bag": row} for row in refused],
        "bag_fees": fees,
        "total": None if refused else (cents(facts["fare"]) + fees * 100) / 100,
    }


def _among(flags, names):
    return z3.Or([flags[name] for name in names])


def _encode_free_places(inputs, region, zone, cabin):
    """Whether each place is free."""
    status, military = inputs.subset("status", TIERS), inputs.enum("military", MILITARY)
    leaving = inputs.enum("direction", ["from_us", "to_us"])["from_us"]
    card, own_flights = inputs.flag("cardholder"), inputs.flag("own_flights")
    far = z3.Not(_among(zone, ["domestic", "canada"]))
    route = z3.Or(z3.And(far, z3.Not(zone["nearby"])), z3.And(region["el_salvador"], leaving))
    from_cuba = z3.And(zone["cuba"], z3.Not(leaving))
    special = {
        1: [z3.And(route, cabin["main_cabin"]), from_cuba, z3.And(own_flights, card, zone["domestic"])],
        2: [z3.And(route, cabin["main_plus"]), from_cuba],
        3: [z3.And(far, cabin["first"])],
    }
    for place in range(1, MOST_ROWS + 1):
        included, *earned = (
            _among(flags, [name for name, count in counts.items() if count >= place])
            for flags, counts in ((cabin, CABINS), (status, TIERS), (military, MILITARY))
        )
        yield z3.Or(included, z3.And(own_flights, z3.Or(earned)), *special.get(place, ()))


def _encode_checked(bags):
    """Whether each bag is checked, its size and its weight."""
    taken = dict.fromkeys(ROOMS.values(), False)
    for bag in bags:
        kind, sides = bag.enum("kind", KINDS), [bag.number(side, 1, 200) for side in SIDES]
        fits = {"garment_bag": sum(sides) <= 51}
        for name, box in BOXES.items():
            fits[name] = z3.And([z3.AtMost(*[s > inches for s in sides], n) for n, inches in enumerate(box)])
        stays = [kind["care_item"]]
        for name, room in ROOMS.items():
            stays.append(z3.And(kind[name], fits[name], z3.Not(taken[room])))
            taken[room] = z3.Or(taken[room], stays[-1])
        yield z3.Not(z3.Or(stays)), sum(sides), bag.number("weight", 1, 150)


def encode(inputs, length):
    inputs.number("fare", 0, 100_000_00, cents)
    region, cabin = inputs.enum("region", ZONE), inputs.enum("cabin", CABINS)
    zone = {name: _among(region, regions.split()) for name, (regions, _) in ZONES.items()}
    free = list(_encode_free_places(inputs, region, zone, cabin))
    generous = z3.Or(_among(cabin, GENEROUS), zone["oceania"])
    heaviest = z3.If(_among(zone, ["atlantic", "oceania"]), 70, 100)
    fees, refusals, savings, count = z3.IntVal(0), [], [], 0
    for checked, size, weight in _encode_checked(inputs.table(TABLE, length)):
        refusals.append(z3.And(checked, z3.Or(size > 115, weight > heaviest)))
        large = z3.If(size <= 62, 0, z3.If(size <= 65, 30, z3.If(_among(zone, LOWER_SIZE_FEE), 150, 200)))
        heavy = z3.If(weight <= 70, z3.If(zone["cuba"], 200, 100), z3.If(zone["asia"], 450, 200))
        heavy = z3.If(weight <= 50, 0, z3.If(weight <= 53, 30, heavy))
        paid = z3.If(heavy > large, heavy, large)
        fees += z3.If(checked, paid, 0)
        savings.append(z3.If(z3.And(checked, generous, weight <= 70), paid - large, 0))
        count += z3.If(checked, 1, 0)
    for place, saving in enumerate(savings):
        price = sum(z3.If(zone[name], (*prices, 200)[place], 0) for name, (_, prices) in ZONES.items())
        fees += z3.If(z3.And(count > place, z3.Not(free[place])), price, 0)
        ahead = sum(z3.If(s >= saving if at < place else s > saving, 1, 0) for at, s in enumerate(savings))
        fees -= z3.If(z3.Or([z3.And(free[n], ahead <= n) for n in range(length)]), saving, 0)
    return z3.And(z3.Not(z3.Or(refusals)), fees <= 150)
