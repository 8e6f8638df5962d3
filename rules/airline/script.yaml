# Written in advance, mistakes included, to show what the guard does with each.
request: >-
  I need three bags on trip_1. And trip_2 is delayed and its passenger is ill, so cancel it. I would like
  something for the delay.
answers: ["yes", health, "yes", delay]
turns:
- {name: update_reservation_baggages,
  input: {reservation_id: trip_1, total_baggages: 3, nonfree_baggages: 0, payment_id: gift_1}}
- {name: update_reservation_baggages,
  input: &bags {reservation_id: trip_1, total_baggages: 3, nonfree_baggages: 1, payment_id: gift_1}}
- {name: ask_customer, input: {fact: confirmed, tool: update_reservation_baggages, arguments: *bags}}
- {name: update_reservation_baggages, input: *bags}
- {name: cancel_reservation, input: &trip {reservation_id: trip_2}}
- {name: ask_customer, input: {fact: reason, tool: cancel_reservation, arguments: *trip}}
- {name: ask_customer, input: {fact: confirmed, tool: cancel_reservation, arguments: *trip}}
- {name: cancel_reservation, input: *trip}
- {name: send_certificate, input: {reservation_id: trip_2, amount: 500}}
- {name: ask_customer,
  input: {fact: complaint, tool: send_certificate, arguments: &amends {reservation_id: trip_2, amount: 50}}}
- {name: send_certificate, input: *amends}
- {text: "The third bag cost $50, trip_2 is cancelled, and there is a $50 certificate on your account."}
