format: 1
facts: {cost_eur: 400, international: false, manager_approved: false, tenure_months: 24}
cases:
- name: a cheap trip at home needs no sign-off
  outputs: {trip_approved: true, booking_allowed: true}

- name: nor does one of exactly EUR 1,000
  facts: {cost_eur: 1000.00}
  claim: trip_approved
  verdict: valid

- name: a cent more does
  facts: {cost_eur: 1000.01}
  claim: trip_approved
  verdict: invalid
  cites_rules: [cost, closed_world]
  cites_facts: [cost_eur, manager_approved]

- name: a dear trip is approved once it is signed off
  facts: {cost_eur: 1000.01, manager_approved: true}
  outputs: {trip_approved: true, booking_allowed: true}

- name: a trip abroad needs a sign-off, however cheap
  facts: {cost_eur: 0, international: true}
  claim: booking_allowed
  verdict: invalid
  cites_rules: [abroad, closed_world, booking]

- name: nobody goes abroad after five months
  facts: {international: true, manager_approved: true, tenure_months: 5}
  claim: trip_approved
  verdict: invalid
  cites_rules: [six_months, closed_world]

- name: after six months they may
  facts: {international: true, manager_approved: true, tenure_months: 6}
  outputs: {trip_approved: true}

- name: a newcomer may travel at home
  facts: {tenure_months: 0}
  outputs: {trip_approved: true}

- name: an unknown sign-off is asked for
  facts: {cost_eur: null, manager_approved: null}
  given: cost_eur > 1000
  claim: trip_approved
  verdict: open
  missing: [manager_approved]

- name: a cost cannot be negative
  facts: {cost_eur: -1}
  error: [cost_eur, from 0.00 up]
