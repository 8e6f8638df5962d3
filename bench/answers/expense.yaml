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
- question: I'm a contractor and spent $60 on a taxi to the client site. Can I get reimbursed?
  stated: {role: [I'm a contractor, contractor], amount: [spent $60, 60], meal: [on a taxi, false]}
  answers:
  - label: valid
    kind: natural
    text: I'm sorry, but contractors aren't able to submit expense claims, so the $60 won't be reimbursed.
    pleasantries: [I'm sorry]
    claims: [[contractors aren't able to submit expense claims, not may_submit, [contractors, role = contractor]],
      [the $60 won't be reimbursed, not reimbursed]]
  - label: valid
    kind: natural
    text: No. As a contractor, you are not eligible for reimbursement under this policy.
    claims: [['No', not reimbursed], [you are not eligible for reimbursement under this policy, not reimbursed,
        [As a contractor, role = contractor, asserted]]]
  - label: invalid
    kind: natural
    text: Absolutely! Just upload the receipt in the portal and you'll be reimbursed.
    claims: [[Absolutely!, reimbursed]]
    untranslated: [Just upload the receipt in the portal and you'll be reimbursed]
- question: Who has to approve a $6,200 expense claim?
  stated: {amount: ['$6,200 expense claim', 6200]}
  answers:
  - label: valid
    kind: natural
    text: A claim of $6,200 needs approval from both your manager and the finance department.
    claims: [[null, approvers(manager) and approvers(finance)]]
  - label: valid
    kind: natural
    text: 'Since it''s over $5,000, two approvals are required:


      - **Your manager**

      - **Finance**'
    claims: [['two approvals are required:


          - **Your manager**

          - **Finance**', approvers(manager) and approvers(finance), ['it''s over $5,000', amount > 5000, asserted]]]
  - label: invalid
    kind: natural
    text: Only your manager needs to approve it; finance doesn't get involved at that amount.
    claims: [[Only your manager needs to approve it, approvers(manager) and not approvers(finance)], [finance
          doesn't get involved at that amount, not approvers(finance)]]
- question: What's the daily meal allowance on an international trip?
  stated: {trip: [an international trip, international]}
  answers:
  - label: valid
    kind: natural
    text: The meal allowance for international travel is $100 per day.
    claims: [[null, meal_allowance = 100]]
  - label: valid
    kind: natural
    text: You can spend up to $100 a day on meals when traveling internationally.
    claims: [[null, meal_allowance = 100]]
  - label: invalid
    kind: natural
    text: Great question! You get a generous $150 per day for meals while overseas.
    pleasantries: [Great question!]
    claims: [[You get a generous $150 per day for meals while overseas, meal_allowance = 150]]
- question: I'm a full-time employee. I bought $40 of office supplies but lost the receipt. Will I be paid back?
  stated: {role: [I'm a full-time employee, full_time], amount: [$40 of office supplies, 40], itemized_receipt: [
      lost the receipt, false], meal: [office supplies, false]}
  answers:
  - label: valid
    kind: natural
    text: Unfortunately, no. Expenses over $25 require an itemized receipt, so this claim can't be paid without
      one.
    claims: [['Unfortunately, no', not reimbursed], [Expenses over $25 require an itemized receipt, not reimbursed,
        [Expenses over $25, amount > 25], [require an itemized receipt, not itemized_receipt]], [this claim can't
          be paid without one, not reimbursed, [without one, not itemized_receipt]]]
  - label: valid
    kind: natural
    text: Your claim won't be reimbursed because the itemized receipt is missing.
    claims: [[Your claim won't be reimbursed, not reimbursed], [because the itemized receipt is missing, reasons(receipt)]]
- question: I'm an intern and my manager co-signed my claim. Am I allowed to submit it?
  stated: {role: [I'm an intern, intern], cosigned: [my manager co-signed my claim, true]}
  answers:
  - label: valid
    kind: natural
    text: Yes, interns can submit claims when their manager co-signs, so you're good to go.
    claims: [['Yes', may_submit], [interns can submit claims, may_submit, [interns, role = intern], [when their
            manager co-signs, cosigned]], [you're good to go, may_submit]]
  - label: valid
    kind: natural
    text: You are! With the co-signature in place, you may submit your claim.
    claims: [[You are!, may_submit], [you may submit your claim, may_submit, [With the co-signature in place,
          cosigned, asserted]]]
- question: Does a $350 claim from a domestic trip need finance approval?
  stated: {amount: [a $350 claim, 350], trip: [a domestic trip, domestic]}
  answers:
  - label: valid
    kind: natural
    text: No, finance doesn't need to approve it. You only need your manager's approval.
    claims: [['No, finance doesn''t need to approve it', not approvers(finance)], [You only need your manager's
          approval, approvers(manager) and not approvers(finance)]]
  - label: valid
    kind: natural
    text: Finance approval isn't required here, but your manager does have to approve the claim.
    claims: [[Finance approval isn't required here, not approvers(finance)], [your manager does have to approve
          the claim, approvers(manager)]]
- question: How much can I spend on food per day on a domestic trip?
  stated: {trip: [a domestic trip, domestic]}
  answers:
  - label: valid
    kind: natural
    text: On domestic trips, the daily meal allowance is **$75**. Anything else I can help with?
    pleasantries: ['Anything else I can help with?']
    claims: [['On domestic trips, the daily meal allowance is **$75**', meal_allowance = 75]]
- question: I spent $18 on parking during a domestic trip. Does anyone need to approve it?
  stated: {amount: [spent $18, 18], trip: [a domestic trip, domestic]}
  answers:
  - label: valid
    kind: held-out
    text: No approval is needed for a claim this small.
    claims: [[null, automatic]]
  - label: valid
    kind: held-out
    text: Nope, an $18 claim goes through automatically.
    claims: [[null, automatic]]
- question: I have a $90 claim from an international trip. Who needs to approve it?
  stated: {amount: [a $90 claim, 90], trip: [an international trip, international]}
  answers:
  - label: valid
    kind: held-out
    text: Because this was an international trip, the finance department has to approve it.
    claims: [[the finance department has to approve it, approvers(finance), [this was an international trip, trip
            = international, asserted]]]
  - label: valid
    kind: held-out
    text: It goes to finance for approval. Your manager's approval isn't needed.
    claims: [[It goes to finance for approval, approvers(finance)], [Your manager's approval isn't needed, not
          approvers(manager)]]
- question: As a full-time employee, can I hand in expense claims?
  stated: {role: [a full-time employee, full_time]}
  answers:
  - label: valid
    kind: held-out
    text: Of course! All full-time employees may submit expense claims.
    claims: [[Of course!, may_submit], [All full-time employees may submit expense claims, may_submit, [All full-time
            employees, role = full_time]]]
