format: 1
# A purchase that lies exactly on both limits: 80% of the valuation, and 43% of income.
facts:
  applied_on: 2026-02-28
  born_on: 1990-06-15
  term_years: 25
  purpose: purchase
  first_time_buyer: false
  new_build_flat: false
  loan: 160000
  property_value: 200000
  monthly_income: 4000
  new_payment: 1120
  debts:
  - {kind: card, monthly: 300, cleared: false}
  - {kind: car, monthly: 300, cleared: false}
  - {kind: student, monthly: 150, cleared: true}
cases:
- name: on both limits
  outputs:
    {approved: true, reasons: [], ltv_limit: 80, ltv_pct: 80, dti_pct: 43, matures_on: 2051-02-28, fee: 2000}

- name: a cent above 80% of the valuation
  facts: {loan: 160000.01}
  outputs: {approved: false, reasons: [ltv], ltv_pct: 80.00}

- name: a first-time buyer at 95%
  facts: {first_time_buyer: true, loan: 190000}
  outputs: {approved: true, ltv_limit: 95}

- name: a first-time buyer a cent above 95%
  facts: {first_time_buyer: true, loan: 190000.01}
  outputs: {reasons: [ltv]}

- name: a new flat cancels the concession
  facts: {first_time_buyer: true, new_build_flat: true, loan: 170000}
  outputs: {reasons: [ltv], ltv_limit: 80}

- name: a first-time buyer cannot remortgage
  facts: {first_time_buyer: true, purpose: remortgage}
  claim: approved
  verdict: inconsistent
  cites_rules: [sane_purpose]
  cites_facts: [purpose, first_time_buyer]

- name: outgoings a cent above 43% of income
  facts: {new_payment: 1120.01}
  outputs: {reasons: [dti], dti_pct: 43.00}

- name: two equal debts both count
  facts:
    debts: [{kind: card, monthly: 400, cleared: false}, {kind: card, monthly: 400, cleared: false}]
  outputs: {reasons: [dti], dti_pct: 48}

- name: no income, even with no outgoings
  facts: {monthly_income: 0, new_payment: 0, debts: []}
  outputs: {reasons: [dti], dti_pct: null}

- name: eighteen on the day of applying
  facts: {born_on: 2008-02-28}
  outputs: {reasons: []}

- name: eighteen the day after
  facts: {born_on: 2008-02-29, applied_on: 2026-02-27}
  outputs: {reasons: [too_young]}

- name: the term ends the day before turning 75
  facts: {born_on: 1976-03-01}
  outputs: {reasons: []}

- name: the term ends on turning 75
  facts: {born_on: 1976-02-28}
  outputs: {reasons: [too_old]}

- name: half a cent of fee is rounded up
  facts: {loan: 1000.40}
  outputs: {fee: 12.51}

- name: less than half is not
  facts: {loan: 1000.39}
  outputs: {fee: 12.50}

- name: the fee just under its cap
  facts: {loan: 759999, property_value: 1000000}
  outputs: {fee: 9499.99}

- name: the fee is capped
  facts: {loan: 3000000, property_value: 5000000}
  outputs: {approved: true, fee: 9500}

- name: only the amount of a debt that stays is asked for
  facts:
    debts: [{kind: card, cleared: false}, {monthly: 300, cleared: false}, {kind: student, cleared: true}]
  claim: approved
  verdict: open
  missing: ["debts[1].monthly"]
