# Scripted replies. Draft 1 writes a currency sign, and draft 2 a sum that counts equal receipts once.
document: expenses.html
entries:
- name: receipts
  role: input
  type: "table(kind: enum(meal, hotel_night), amount: money(EUR) 0..)"
  text: Which receipts are there, and for how many euros?
- {name: spending_reasonable, role: input, type: bool, text: "Was the spending reasonable?"}
- {name: trip_ended, role: input, type: date, text: "On which day did the trip end?"}
- {name: handed_in, role: input, type: date, text: "On which day was the claim handed in?"}
- {name: claim_paid, role: output, type: bool, text: The claim is paid.}
- {name: payable_eur, role: output, type: money(EUR), text: "What the receipts come to within their limits, in euros."}
vague:
- {term: reasonable, sentence: s7, input: spending_reasonable}
rules:
- name: up_to_limit
  sentences: [s3]
  code: &keyed |
    payable(R, @min(A, L)) :- receipts_kind(R, K), receipts_amount(R, A), limit(K, L).
    payable_eur(S) :- S = #sum { A,R : payable(R, A) }.
    %@ helper payable(receipt, amount) "receipt {receipt} counts for {amount}"
- {name: meal_limit, sentences: [s5], code: "limit(meal, 32.50)."}
- {name: hotel_limit, sentences: [s6], code: "limit(hotel_night, 140)."}
- {name: reasonable, sentences: [s7], code: "refused :- not spending_reasonable."}
- {name: deadline, sentences: [s9], code: "refused :- trip_ended(E), handed_in(H), H > E + 30."}
- name: closed_world
  kind: assume
  assumption: A claim that no rule refuses is paid.
  code: "claim_paid :- not refused."
skipped:
- {sentence: s4, reason: background, note: it heads the table}
- {sentence: s10, reason: inexpressible, note: there is no calendar of working days}
drafts: # the rules in which each differs from those above
  1:
  - {name: meal_limit, sentences: [s5], code: "limit(meal, €32.50)."}
  2:
  - name: up_to_limit
    sentences: [s3]
    code: |
      payable(R, @min(A, L)) :- receipts_kind(R, K), receipts_amount(R, A), limit(K, L).
      payable_eur(S) :- S = #sum { A : payable(_, A) }.
repairs: # what each sends back when it is shown the diagnostics
  1:
  - {name: meal_limit, sentences: [s5], code: "limit(meal, 32.50)."}
  2:
  - {name: up_to_limit, sentences: [s3], code: *keyed}
usual:
  receipts: [{kind: meal, amount: 20}]
  spending_reasonable: true
  trip_ended: "2026-03-01"
  handed_in: "2026-03-05"
cases:
- name: a meal a cent over its limit
  sentences: [s5]
  facts: {receipts: [{kind: meal, amount: 32.51}]}
  expect: {payable_eur: 32.50}
- name: two equal hotel nights
  sentences: [s6]
  facts: {receipts: [{kind: hotel_night, amount: 140}, {kind: hotel_night, amount: 140}]}
  expect: {payable_eur: 280}
- {name: unreasonable spending, sentences: [s7], facts: {spending_reasonable: false}, expect: {claim_paid: false}}
- {name: handed in on day 30, sentences: [s9], facts: {handed_in: "2026-03-31"}, expect: {claim_paid: true}}
- {name: handed in on day 31, sentences: [s9], facts: {handed_in: "2026-04-01"}, expect: {claim_paid: false}}
