# The cases with `confirmed: false` are past decisions, or model-labelled: a model drew them from the
# document, without seeing the rules. One that the rules fail is `pending` a question to the owner.
format: 1
cases:
- name: a meal a cent over its limit
  note: "model-labelled, from: Kind: Meal; Limit: EUR 32.50"
  confirmed: false
  facts: {receipts: [{kind: meal, amount: "32.51"}], spending_reasonable: true, trip_ended: "2026-03-01", handed_in: "2026-03-05"}
  outputs: {payable_eur: "32.50"}

- name: two equal hotel nights
  note: "model-labelled, from: Kind: Hotel night; Limit: EUR 140"
  confirmed: false
  facts: {receipts: [{kind: hotel_night, amount: "140.00"}, {kind: hotel_night, amount: "140.00"}], spending_reasonable: true, trip_ended: "2026-03-01", handed_in: "2026-03-05"}
  outputs: {payable_eur: "280.00"}

- name: unreasonable spending
  note: "model-labelled, from: A claim is paid only if the spending was reasonable."
  confirmed: false
  facts: {receipts: [{kind: meal, amount: "20.00"}], spending_reasonable: false, trip_ended: "2026-03-01", handed_in: "2026-03-05"}
  outputs: {claim_paid: false}

- name: handed in on day 30
  note: "model-labelled, from: A claim must be handed in within 30 days of the end of the trip."
  confirmed: false
  facts: {receipts: [{kind: meal, amount: "20.00"}], spending_reasonable: true, trip_ended: "2026-03-01", handed_in: "2026-03-31"}
  outputs: {claim_paid: true}

- name: handed in on day 31
  note: "model-labelled, from: A claim must be handed in within 30 days of the end of the trip."
  confirmed: false
  facts: {receipts: [{kind: meal, amount: "20.00"}], spending_reasonable: true, trip_ended: "2026-03-01", handed_in: "2026-04-01"}
  outputs: {claim_paid: false}
