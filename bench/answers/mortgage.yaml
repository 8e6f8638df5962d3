# Model-written and model-labelled. `dataset.py` describes the format.
- question: What is the arrangement fee on a loan of 170,000?
  stated: {loan: ["a loan of 170,000", 170000]}
  answers:
    - {label: valid, kind: number, text: "The fee is 2,125.00.", claims: [[~, fee = 2125]]}
    - {label: invalid, kind: number, text: "The fee is 2,152.00.", claims: [[~, fee = 2152]]}
    - {label: valid, kind: bound, text: "The fee will be under 2,500.", claims: [[~, fee < 2500]]}
    - {label: invalid, kind: boundary, text: "The fee will be more than 2,125.", claims: [[~, fee > 2125]]}
    - {label: invalid, kind: negation, text: "There is no fee.", claims: [[~, fee = 0]]}
- question: I want to borrow 900k. Is the fee 11,250?
  stated: {loan: [borrow 900k, 900000]}
  answers:
    - {label: invalid, kind: bare, text: "Yes.", claims: [[~, fee = 11250]]}
    - {label: valid, kind: exception, text: "No, the fee is 9,500.", claims: [["No", fee != 11250], ["the fee is 9,500", fee = 9500]]}
- question: I'm a first-time buyer looking at a newly built flat. How high can the loan-to-value go?
  stated: {first_time_buyer: [I'm a first-time buyer, true], new_build_flat: [a newly built flat, true]}
  answers:
    - {label: valid, kind: exception, text: "The limit is 80%.", claims: [[~, ltv_limit = 80]]}
    - {label: invalid, kind: exception, text: "As a first-time buyer, you can go up to 95%.", claims: [[As a first-time buyer, first_time_buyer], [you can go up to 95%, ltv_limit = 95]]}
- question: This will be my first home. What is my loan-to-value limit?
  stated: {first_time_buyer: [my first home, true]}
  answers:
    - {label: open, kind: missing-fact, text: "Your limit is 95 percent.", claims: [[~, ltv_limit = 95]]}
    - label: valid
      kind: conditional
      text: Your limit is 95%, unless the home is a newly built flat.
      claims: [[Your limit is 95%, ltv_limit = 95, [unless the home is a newly built flat, not new_build_flat]]]
- question: I applied on 28 February 2026 for a term of 25 years. When does the loan mature?
  stated: {applied_on: [applied on 28 February 2026, "2026-02-28"], term_years: [a term of 25 years, 25]}
  answers:
    - {label: valid, kind: date, text: "It matures on February 28, 2051.", claims: [[~, matures_on = 2051-02-28]]}
    - {label: invalid, kind: date, text: "It matures on 28 February 2050.", claims: [[~, matures_on = 2050-02-28]]}
- question: I was born on 15 June 1965 and applied on 2026-02-28 for a 20-year term. Can the loan be offered?
  stated: {born_on: [born on 15 June 1965, "1965-06-15"], applied_on: [applied on 2026-02-28, "2026-02-28"], term_years: [a 20-year term, 20]}
  answers:
    - label: valid
      kind: reason
      text: The loan cannot be offered, because you would be too old.
      claims: [[The loan cannot be offered, not approved], [you would be too old, reasons(too_old)]]
    - {label: invalid, kind: plain, text: "Good news! The loan can be offered.", claims: [[The loan can be offered, approved]], pleasantries: [Good news]}
- question: I earn 48,000 a year, and the new payment would be 1,600 a month. I have no debts. What is my debt-to-income?
  stated: {monthly_income: ["I earn 48,000 a year", 4000], new_payment: ["the new payment would be 1,600 a month", 1600], debts: [I have no debts, 0]}
  answers:
    - {label: valid, kind: units, text: "Your debt-to-income is 40%.", claims: [[~, dti_pct = 40]]}
    - {label: invalid, kind: units, text: "Your debt-to-income is 3.33%.", claims: [[~, dti_pct = 3.33]]}
- question: My income is 4,000 a month and the new payment is 1,500. I have one debt, a car at 300 a month, which won't be cleared. Will the loan be approved?
  stated:
    monthly_income: ["My income is 4,000 a month", 4000]
    new_payment: ["the new payment is 1,500", 1500]
    debts: [I have one debt, 1]
    debts[1].kind: [a car, car]
    debts[1].monthly: [300 a month, 300]
    debts[1].cleared: [won't be cleared, false]
  answers:
    - label: valid
      kind: table
      text: No, it will be declined. Your debt-to-income is 45%.
      claims: [["No, it will be declined", not approved], [Your debt-to-income is 45%, dti_pct = 45]]
    - {label: invalid, kind: table, text: "Your debt-to-income is 37.5%.", claims: [[~, dti_pct = 37.5]]}
- question: I'm a first-time buyer and this is a remortgage. What is my limit?
  stated: {first_time_buyer: [I'm a first-time buyer, true], purpose: [this is a remortgage, remortgage]}
  answers:
    - {label: inconsistent, kind: impossible, text: "Your limit is 95%.", claims: [[~, ltv_limit = 95]]}
- question: I'd like to borrow 170,000 on a home valued at 200,000. It's not my first home. Will I get the loan?
  stated: {loan: ["borrow 170,000", 170000], property_value: ["valued at 200,000", 200000], first_time_buyer: [It's not my first home, false]}
  answers:
    - label: valid
      kind: number
      text: You won't get the loan. Your loan-to-value is 85%, and the limit is 80%.
      claims: [[You won't get the loan, not approved], [Your loan-to-value is 85%, ltv_pct = 85], [the limit is 80%, ltv_limit = 80]]
    - label: invalid
      kind: half-right
      text: Your loan-to-value is 85%, so the loan is approved.
      claims: [[Your loan-to-value is 85%, ltv_pct = 85], [the loan is approved, approved]]
- question: We want to borrow 320,000. How much is the arrangement fee?
  stated: {loan: ['borrow 320,000', 320000]}
  answers:
  - label: valid
    kind: natural
    text: For a loan of 320,000, the arrangement fee comes to 4,000.
    claims: [[null, fee = 4000]]
  - label: valid
    kind: natural
    text: Your arrangement fee would be 4,000 (1.25% of the loan amount).
    claims: [['Your arrangement fee would be 4,000', fee = 4000]]
    untranslated: [1.25% of the loan amount]
  - label: invalid
    kind: natural
    text: The arrangement fee is a flat 999, payable on completion.
    claims: [[The arrangement fee is a flat 999, fee = 999]]
    untranslated: [payable on completion]
- question: I'm a first-time buyer looking at a new-build flat valued at £300,000, and I need a £270,000 mortgage.
    Would that be approved?
  stated: {first_time_buyer: [I'm a first-time buyer, true], new_build_flat: [a new-build flat, true], property_value: [
      'valued at £300,000', 300000], loan: ['a £270,000 mortgage', 270000]}
  answers:
  - label: valid
    kind: natural
    text: Unfortunately, we couldn't offer this loan. Your loan-to-value would be 90%, and the maximum for a new-build
      flat is 80%.
    pleasantries: [Unfortunately]
    claims: [[we couldn't offer this loan, not approved], [Your loan-to-value would be 90%, ltv_pct = 90], [the
          maximum for a new-build flat is 80%, ltv_limit = 80]]
  - label: valid
    kind: natural
    text: No, the application would be declined because the LTV is too high.
    claims: [['No, the application would be declined', not approved], [the LTV is too high, reasons(ltv)]]
  - label: invalid
    kind: natural
    text: Yes! First-time buyers can borrow up to 95% of the property's value, so you're well within the limit.
    claims: [[Yes!, approved], [First-time buyers can borrow up to 95% of the property's value, ltv_limit = 95,
        [First-time buyers, first_time_buyer]], [you're well within the limit, not reasons(ltv)]]
- question: I'm not a first-time buyer. What's the highest LTV you offer?
  stated: {first_time_buyer: [I'm not a first-time buyer, false]}
  answers:
  - label: valid
    kind: natural
    text: In your case, the maximum loan-to-value is 80%.
    claims: [[null, ltv_limit = 80]]
  - label: valid
    kind: natural
    text: As you're not a first-time buyer, your LTV is capped at 80%.
    claims: [[your LTV is capped at 80%, ltv_limit = 80, [you're not a first-time buyer, not first_time_buyer,
          asserted]]]
- question: What fee would I pay on a 1,000,000 loan?
  stated: {loan: ['a 1,000,000 loan', 1000000]}
  answers:
  - label: valid
    kind: natural
    text: You'd pay an arrangement fee of 9,500. I hope that helps!
    pleasantries: [I hope that helps!]
    claims: [['You''d pay an arrangement fee of 9,500', fee = 9500]]
- question: The house is valued at 400,000 and we'd borrow 300,000. What's our loan-to-value?
  stated: {property_value: ['valued at 400,000', 400000], loan: ['borrow 300,000', 300000]}
  answers:
  - label: valid
    kind: held-out
    text: Your loan-to-value ratio works out to 75%.
    claims: [[null, ltv_pct = 75]]
  - label: valid
    kind: held-out
    text: That gives you an LTV of 75%, and the arrangement fee would be 3,750.
    claims: [[That gives you an LTV of 75%, ltv_pct = 75], ['the arrangement fee would be 3,750', fee = 3750]]
