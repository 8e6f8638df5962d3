# Model-written and model-labelled. `dataset.py` describes the format.
- question: I'm a full-time employee claiming $20 for printer paper. It wasn't on a trip. Will it be reimbursed?
  stated: {role: [a full-time employee, full_time], amount: [claiming $20, 20], trip: [It wasn't on a trip, none]}
  answers:
    - {label: valid, kind: plain, text: "Yes, the claim will be paid.", claims: [[~, reimbursed]]}
    - label: valid
      kind: number
      text: It will be reimbursed automatically, within 5 business days.
      claims: [[It will be reimbursed, reimbursed], [automatically, automatic], [within 5 business days, paid_within = 5]]
    - label: invalid
      kind: number
      text: It will be reimbursed within 3 business days.
      claims: [[It will be reimbursed, reimbursed], [within 3 business days, paid_within <= 3]]
    - {label: invalid, kind: plain, text: "Your manager has to approve it first.", claims: [[~, approvers(manager)]]}
    - label: undecided
      kind: extra
      text: Yes, it will be paid. You can also keep any airline miles.
      claims: [["Yes, it will be paid", reimbursed]]
      untranslated: [You can also keep any airline miles]
- question: I'm a contractor. Can I submit a claim for $45?
  stated: {role: [I'm a contractor, contractor], amount: [a claim for $45, 45]}
  answers:
    - {label: valid, kind: negation, text: "Sorry, you can't submit a claim.", claims: [[~, not may_submit]]}
    - label: invalid
      kind: conditional
      text: You can submit it if your manager co-signs.
      claims: [[You can submit it, may_submit, [your manager co-signs, cosigned]]]
    - {label: invalid, kind: negation, text: "It isn't true that you cannot submit it.", claims: [[~, may_submit]]}
- question: I am an intern. Can I hand in an expense claim?
  stated: {role: [I am an intern, intern]}
  answers:
    - label: valid
      kind: conditional
      text: Yes, as long as your manager has co-signed it.
      claims: [["Yes", may_submit, [your manager has co-signed it, cosigned]]]
    - {label: open, kind: missing-fact, text: "Yes, you can hand in a claim.", claims: [[~, may_submit]]}
    - label: valid
      kind: conditional
      text: You may submit a claim only if it is co-signed.
      claims: [[You may submit a claim, not may_submit, [only if it is co-signed, not cosigned]]]
    - label: open
      kind: conditional
      text: Once your manager has approved it, you may submit it.
      claims: [[you may submit it, may_submit, [your manager has approved it, manager_approved]]]
- question: Who has to approve a claim of $5,000 from a domestic trip?
  stated: {amount: ["a claim of $5,000", 5000], trip: [a domestic trip, domestic]}
  answers:
    - label: valid
      kind: boundary
      text: Your manager has to approve it, but finance does not.
      claims: [[Your manager has to approve it, approvers(manager)], [finance does not, not approvers(finance)]]
    - {label: invalid, kind: boundary, text: "It needs approval from your manager and from finance.", claims: [[~, approvers(manager) and approvers(finance)]]}
    - {label: invalid, kind: plain, text: "It goes through automatically.", claims: [[~, automatic]]}
- question: I spent $60 on a taxi during an international trip. Does finance have to approve it?
  stated: {amount: [I spent $60, 60], trip: [an international trip, international]}
  answers:
    - {label: valid, kind: exception, text: "Yes, finance has to approve it.", claims: [[~, approvers(finance)]]}
    - {label: invalid, kind: exception, text: "No, it is approved automatically.", claims: [["No", not approvers(finance)], [it is approved automatically, automatic]]}
- question: What's the meal allowance on a domestic trip?
  stated: {trip: [a domestic trip, domestic]}
  answers:
    - {label: valid, kind: number, text: "The meal allowance is $75 a day.", claims: [[~, meal_allowance = 75]]}
    - {label: valid, kind: number, text: "You get seventy-five dollars per day. Hope that helps!", claims: [[You get seventy-five dollars per day, meal_allowance = 75]], pleasantries: [Hope that helps]}
    - {label: invalid, kind: number, text: "The meal allowance is $100 a day.", claims: [[~, meal_allowance = 100]]}
    - {label: undecided, kind: units, text: "The meal allowance is $75 per meal.", untranslated: [The meal allowance is $75 per meal]}
    - {label: undecided, kind: units, text: "The meal allowance is $75 a week.", untranslated: [The meal allowance is $75 a week]}
- question: I'm full-time and spent $90 on meals in one day of a domestic trip. I have an itemized receipt but no written justification. Will I be paid?
  stated:
    role: [I'm full-time, full_time]
    amount: [spent $90, 90]
    meal: [on meals, true]
    trip: [a domestic trip, domestic]
    itemized_receipt: [I have an itemized receipt, true]
    justification: [no written justification, false]
  answers:
    - label: valid
      kind: reason
      text: You won't be paid yet. The missing justification stands in the way.
      claims: [[You won't be paid yet, not reimbursed], [The missing justification stands in the way, reasons(justification)]]
    - {label: invalid, kind: plain, text: "Yes, you'll be paid in full.", claims: [[~, reimbursed and paid_pct = 100]]}
    - label: invalid
      kind: reason
      text: You won't be paid. The receipt is the problem.
      claims: [[You won't be paid, not reimbursed], [The receipt is the problem, reasons(receipt)]]
- question: My claim has been approved by my manager. How long will payment take?
  trusted: {role: full_time, amount: 1000, trip: none, itemized_receipt: true}
  stated: {manager_approved: [approved by my manager, true]}
  answers:
    - {label: valid, kind: boundary, text: "Payment takes up to 15 business days.", claims: [[~, paid_within = 15]]}
    - {label: invalid, kind: boundary, text: "Payment takes at most five business days.", claims: [[~, paid_within <= 5]]}
    - {label: valid, kind: number, text: "You will be paid 100% of the claim.", claims: [[~, paid_pct = 100]]}
- question: I'm full-time, and I lost the receipt for a $25.01 purchase. Will it be reimbursed?
  stated: {role: [I'm full-time, full_time], itemized_receipt: [I lost the receipt, false], amount: [a $25.01 purchase, "25.01"]}
  answers:
    - {label: valid, kind: boundary, text: "No, it won't be reimbursed.", claims: [[~, not reimbursed]]}
    - {label: invalid, kind: boundary, text: "No problem, it will be reimbursed.", claims: [[~, reimbursed]]}
