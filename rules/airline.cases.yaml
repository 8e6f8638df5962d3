format: 1
# Two people book a flight at $100 each. The old_ facts make the same flight a change that changes nothing.
facts:
  action: book
  now: 2030-03-10T12:00:00
  customer: customer_1
  confirmed: true
  insurance_offered: true
  reason: change_of_plan
  complaint: none
  holder: customer_1
  tier: regular
  standing: true
  booked_at: 2030-03-01T12:00:00
  origin: AAA
  destination: BBB
  round_trip: false
  cabin: economy
  passengers: 2
  passengers_named: true
  insured: false
  bags: 2
  paid_bags: 0
  flights:
  - &out {number: F1, day: 2030-03-20, start: AAA, end: BBB, status: available, minutes_late: 0, seats: 9, fare: 100}
  old_cabin: economy
  old_passengers: 2
  old_insured: false
  old_bags: 2
  old_paid_bags: 0
  old_flights: [{number: F1, day: 2030-03-20, fare: 80}]
  payments:
  - &card {id: card_1, kind: credit_card, balance: 0, amount: 200}
  goodwill: 0
  rearranged: false
  compensated: false
cases:
# Booking
- name: a plain booking
  outputs: {allowed: true, broken: [], free_bags: 2, price: 200}
- name: on another's account
  facts: {holder: customer_2}
  outputs: {allowed: false, broken: [own_account]}
- name: without consent, names or an offer of insurance
  facts: {confirmed: false, passengers_named: false, insurance_offered: false}
  outputs: {broken: [consent, names, offer_insurance]}
- name: consent that nobody has asked for is not assumed
  facts: {confirmed: null}
  claim: allowed
  verdict: open
  missing: [confirmed]
- name: five people fill five seats
  facts: {passengers: 5, flights: [{<<: *out, seats: 5}], payments: [{<<: *card, amount: 500}]}
  outputs: {broken: []}
- name: six do not
  facts: {passengers: 6, flights: [{<<: *out, seats: 5}], payments: [{<<: *card, amount: 600}]}
  outputs: {broken: [party_size, room]}
- name: nobody on no flight
  facts: {passengers: 0, bags: 0, flights: [], payments: []}
  outputs: {broken: [party_size, route]}
- name: a flight that is about to leave
  facts: {flights: [{<<: *out, status: on_time}]}
  outputs: {broken: [on_sale]}
- name: a round trip
  facts:
    round_trip: true
    flights: [*out, &back {<<: *out, number: F2, start: BBB, end: AAA}]
    payments: [{<<: *card, amount: 400}]
  outputs: {broken: [], price: 400}
- name: a round trip with no way back
  facts: {round_trip: true}
  outputs: {broken: [route]}
- name: back before it is out
  facts: {round_trip: true, flights: [*out, {<<: *back, day: 2030-03-19, fare: 0}]}
  outputs: {broken: [connections]}
- name: back from elsewhere
  facts: {round_trip: true, flights: [*out, {<<: *back, start: CCC, fare: 0}]}
  outputs: {broken: [connections]}
- name: insurance and a third bag
  facts: {insured: true, bags: 3, paid_bags: 1, payments: [{<<: *card, amount: 310}]}
  outputs: {broken: [], price: 310}
- name: a cent short
  facts: {payments: [{<<: *card, amount: 199.99}]}
  outputs: {broken: [exact_total]}

# The allowance, for two
- {name: regular in basic economy, facts: {cabin: basic_economy}, outputs: {free_bags: 0, broken: [too_few_paid]}}
- {name: regular in business, facts: {cabin: business}, outputs: {free_bags: 4}}
- {name: silver in basic economy, facts: {tier: silver, cabin: basic_economy}, outputs: {free_bags: 2}}
- {name: silver in economy, facts: {tier: silver}, outputs: {free_bags: 4}}
- {name: silver in business, facts: {tier: silver, cabin: business}, outputs: {free_bags: 6}}
- {name: gold in basic economy, facts: {tier: gold, cabin: basic_economy}, outputs: {free_bags: 4}}
- {name: gold in economy, facts: {tier: gold}, outputs: {free_bags: 6}}
- {name: gold in business, facts: {tier: gold, cabin: business}, outputs: {free_bags: 6}}
- name: a free bag is charged for
  facts: {paid_bags: 1, payments: [{<<: *card, amount: 250}]}
  outputs: {broken: [too_many_paid]}

# Paying
- name: as many ways to pay as there can be
  facts:
    payments:
    - &gift {id: gift_1, kind: gift_card, balance: 40, amount: 40}
    - {<<: *gift, id: gift_2}
    - {<<: *gift, id: gift_3}
    - &voucher {id: certificate_1, kind: certificate, balance: 100, amount: 40}
    - {<<: *card, amount: 40}
  outputs: {broken: []}
- name: a fourth gift card
  facts: {payments: [*gift, {<<: *gift, id: gift_2}, {<<: *gift, id: gift_3}, {<<: *gift, id: gift_4}, *voucher]}
  outputs: {broken: [payment_mix]}
- name: a second certificate
  facts: {payments: [{<<: *voucher, amount: 100}, {<<: *voucher, id: certificate_2, amount: 100}]}
  outputs: {broken: [payment_mix]}
- name: a second credit card
  facts: {payments: [{<<: *card, amount: 100}, {<<: *card, id: card_2, amount: 100}]}
  outputs: {broken: [payment_mix]}
- name: one gift card is spent twice
  facts: {payments: [*gift, *gift, {<<: *card, amount: 120}]}
  outputs: {broken: [funds]}
- name: a stranger's card
  facts: {payments: [{<<: *card, kind: not_on_file}]}
  outputs: {broken: [on_file]}

# Changing
- name: a kept flight keeps its fare, even if it is off sale
  facts: {action: change_flights, flights: [{<<: *out, status: delayed}]}
  outputs: {broken: [], price: 0}
- name: another day costs the difference
  facts: {action: change_flights, flights: [&later {<<: *out, day: 2030-03-21}], payments: [*gift]}
  outputs: {broken: [], price: 40}
- name: more than the gift card holds
  facts: {action: change_flights, flights: [{<<: *later, fare: 100.01}], payments: [*gift]}
  outputs: {broken: [funds]}
- name: a lower cabin is refunded
  facts: {action: change_flights, cabin: basic_economy, flights: [{<<: *out, fare: 50}]}
  outputs: {broken: [], price: -60}
- name: basic economy moves up
  facts: {action: change_flights, old_cabin: basic_economy}
  outputs: {broken: [], price: 40}
- name: but not to another day in the same step
  facts: {action: change_flights, old_cabin: basic_economy, flights: [*later]}
  outputs: {broken: [basic_is_fixed]}
- name: a kept flight is listed twice
  facts: {action: change_flights, flights: [*out, *out]}
  outputs: {broken: [connections], price: 160}
- name: another origin
  facts: {action: change_flights, flights: [{<<: *later, start: CCC}]}
  outputs: {broken: [route]}
- name: the way back is dropped
  facts:
    action: change_flights
    round_trip: true
    old_flights: [{number: F1, day: 2030-03-20, fare: 80}, {number: F2, day: 2030-03-20, fare: 80}]
  outputs: {broken: [route], price: -160}
- name: a change by certificate
  facts: {action: change_flights, payments: [*voucher]}
  outputs: {broken: [one_card]}
- name: a change on two cards
  facts: {action: change_flights, payments: [*card, *gift]}
  outputs: {broken: [one_card]}
- name: one more charged bag
  facts: {action: change_bags, old_bags: 3, old_paid_bags: 1, bags: 4, paid_bags: 2}
  outputs: {broken: [], price: 50}
- name: a bag that was paid for before an upgrade is no new charge
  facts: {action: change_bags, cabin: business, old_paid_bags: 1, bags: 3, paid_bags: 1}
  outputs: {broken: [], price: 0}
- name: one bag fewer, by certificate
  facts: {action: change_bags, bags: 1, payments: [*voucher]}
  outputs: {broken: [keep_bags, card_for_bags]}
- name: other passengers
  facts: {action: change_passengers}
  outputs: {broken: [], price: null}
- name: fewer passengers, insured late, on a cancelled trip
  facts: {action: change_passengers, passengers: 1, insured: true, standing: false}
  outputs: {broken: [same_party, no_late_insurance, still_standing]}

# Cancelling
- name: after exactly 24 hours
  facts: {action: cancel, booked_at: 2030-03-09T12:00:00}
  outputs: {broken: []}
- name: a second later, even for gold
  facts: {action: cancel, booked_at: 2030-03-09T11:59:59, tier: gold}
  outputs: {broken: [grounds]}
- {name: in business, facts: {action: cancel, cabin: business}, outputs: {broken: []}}
- {name: insured and ill, facts: {action: cancel, insured: true, reason: health}, outputs: {broken: []}}
- {name: insured in a storm, facts: {action: cancel, insured: true, reason: weather}, outputs: {broken: []}}
- {name: insured with other plans, facts: {action: cancel, insured: true}, outputs: {broken: [grounds]}}
- {name: ill and uninsured, facts: {action: cancel, reason: health}, outputs: {broken: [grounds]}}
- name: the airline has called it off
  facts: {action: cancel, flights: [&off {<<: *out, status: cancelled}]}
  outputs: {broken: []}
- name: the customer only says so
  facts: {action: cancel, reason: airline_cancelled}
  outputs: {broken: [grounds]}
- name: half flown, even in business
  facts: {action: cancel, cabin: business, flights: [{<<: *out, status: landed}, *back]}
  outputs: {broken: [unflown]}
- name: with no reason and no consent
  facts: {action: cancel, cabin: business, reason: not_given, confirmed: false}
  outputs: {broken: [ask_why, consent_to_cancel]}

# Compensation
- name: for a cancellation
  facts: {action: compensate, tier: silver, complaint: cancellation, flights: [*off], goodwill: 200}
  outputs: {broken: []}
- name: unasked
  facts: {action: compensate, tier: silver, flights: [*off], goodwill: 200}
  outputs: {broken: [on_request]}
- name: for a regular member, too much, and again
  facts: {action: compensate, complaint: cancellation, flights: [*off], goodwill: 300, compensated: true}
  outputs: {broken: [who_is_compensated, goodwill_amount, only_once]}
- name: for a flight that was not cancelled
  facts: {action: compensate, insured: true, complaint: cancellation, goodwill: 200}
  outputs: {broken: [really_cancelled]}
- name: for a delay, after a change
  facts: {action: compensate, cabin: business, complaint: delay, goodwill: 100, rearranged: true,
    flights: [{<<: *out, status: delayed}]}
  outputs: {broken: []}
- name: for a late start, with no change
  facts: {action: compensate, tier: gold, complaint: delay, goodwill: 100,
    flights: [{<<: *out, status: landed, minutes_late: 1}]}
  outputs: {broken: [rearrange_first]}
- name: for a flight that was not late
  facts: {action: compensate, tier: gold, complaint: delay, goodwill: 100, rearranged: true}
  outputs: {broken: [really_delayed]}
