# The cases with `confirmed: false` are past decisions, or model-labelled: a model drew them from the
# document, without seeing the rules. One that the rules fail is `pending` a question to the owner.
format: 1
cases:
- name: "exactly EUR 1,000 needs no sign-off"
  note: "model-labelled, from: A trip that costs more than EUR 1,000 needs the line manager's sign-off."
  confirmed: false
  facts: {cost_eur: "1000.00", international: false, manager_approved: false, service_months: 24}
  outputs: {trip_approved: true}

- name: a cent more does
  note: "model-labelled, from: A trip that costs more than EUR 1,000 needs the line manager's sign-off. A trip may be booked once it is approved, and not before."
  confirmed: false
  facts: {cost_eur: "1000.01", international: false, manager_approved: false, service_months: 24}
  outputs: {trip_approved: false, booking_allowed: false}

- name: abroad without a sign-off
  note: "model-labelled, from: So does every trip abroad."
  confirmed: false
  facts: {cost_eur: "400.00", international: true, manager_approved: false, service_months: 24}
  outputs: {trip_approved: false}

- name: abroad at five months
  note: "model-labelled, from: An employee may travel abroad after at least six full months of service, and not before."
  confirmed: false
  facts: {cost_eur: "400.00", international: true, manager_approved: true, service_months: 5}
  outputs: {trip_approved: false}

- name: abroad at exactly six months
  note: "model-labelled, from: An employee may travel abroad after at least six full months of service, and not before."
  confirmed: false
  facts: {cost_eur: "400.00", international: true, manager_approved: true, service_months: 6}
  outputs: {trip_approved: true}
