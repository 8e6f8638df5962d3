# Scripted replies. Draft 2 puts the six-month boundary on the wrong side, and does not repair it.
document: travel.md
entries:
- {name: cost_eur, role: input, type: money(EUR) 0.., text: "What does the trip cost, in euros?"}
- {name: international, role: input, type: bool, text: "Is the trip abroad?"}
- {name: manager_approved, role: input, type: bool, text: "Has the line manager signed off?", defined_by: [s7]}
- {name: service_months, role: input, type: int 0.., text: "How many full months of service has the traveller?"}
- {name: trip_approved, role: output, type: bool, text: The trip is approved.}
- {name: booking_allowed, role: output, type: bool, text: The trip may be booked.}
rules:
- {name: cost, sentences: [s5], code: "refused :- cost_eur(C), C > 1000, not manager_approved."}
- {name: abroad, sentences: [s6], code: "refused :- international, not manager_approved."}
- {name: six_months, sentences: [s9], code: "refused :- international, service_months(M), M < 6."}
- {name: booking, sentences: [s11], code: "booking_allowed :- trip_approved."}
- name: closed_world
  kind: assume
  assumption: A trip that no rule refuses is approved.
  code: "trip_approved :- not refused."
skipped:
- {sentence: s2, reason: background, note: it gives the purpose}
- {sentence: s3, reason: background, note: it is about the document}
- {sentence: s7, reason: definition, note: it says when a sign-off counts}
drafts: # the rules in which each differs from those above
  2:
  - {name: six_months, sentences: [s9], code: "refused :- international, service_months(M), M <= 6."}
  3:
  - name: six_months
    sentences: [s9]
    code: |
      served_long_enough :- service_months(M), M >= 6.
      refused :- international, not served_long_enough.
usual: {cost_eur: 400, international: false, manager_approved: true, service_months: 24}
cases:
- name: exactly EUR 1,000 needs no sign-off
  sentences: [s5]
  facts: {cost_eur: 1000, manager_approved: false}
  expect: {trip_approved: true}
- name: a cent more does
  sentences: [s5, s11]
  facts: {cost_eur: 1000.01, manager_approved: false}
  expect: {trip_approved: false, booking_allowed: false}
- name: abroad without a sign-off
  sentences: [s6]
  facts: {international: true, manager_approved: false}
  expect: {trip_approved: false}
- name: abroad at five months
  sentences: [s9]
  facts: {international: true, service_months: 5}
  expect: {trip_approved: false}
- name: abroad at exactly six months
  sentences: [s9]
  facts: {international: true, service_months: 6}
  expect: {trip_approved: true}
mismatches: # what the judge says of a rule that holds this code
  "M <= 6": The rule refuses someone with exactly six months of service, whom the text allows.
