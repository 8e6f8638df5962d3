format: 1
# A single employee with $50,000 of wages, and nothing else to report.
facts:
  filing_status: single
  age: 40
  spouse_age: 40
  blind: false
  spouse_blind: false
  children: 0
  other_dependents: 0
  itemizes: false
  self_employed: false
  wages: 50000
  household_wages: 0
  tips: 0
  combat_pay: 0
  interest: 0
  qualified_dividends: 0
  ordinary_dividends: 0
  ira_income: 0
  pension_income: 0
  social_security_income: 0
  qbi_deduction: 0
  withheld: 5000
  earned_income_credit: 0
  state_refunds: 0
  alimony: 0
  business_sale_gain: 0
  rental_income: 0
  farm_income: 0
  unemployment_pay: 0
  other_income: 0
  educator_costs: 0
  hsa_deduction: 0
  ira_deduction: 0
  student_loan_interest: 0
  other_adjustments: 0
  minimum_tax: 0
  premium_repayment: 0
  misc_taxes: 0
  foreign_tax_credit: 0
  care_credit: 0
  savers_credit: 0
  elderly_credit: 0
  plug_in_credit: 0
  alternative_fuel_credit: 0
  medical_costs: 0
  state_tax: 0
  real_estate_tax: 0
  property_tax: 0
  other_deductible_tax: 0
  mortgage_interest: 0
  unlisted_mortgage_interest: 0
  unlisted_points: 0
  investment_interest: 0
  cash_gifts: 0
  gifts_in_kind: 0
  casualty_loss: 0
  other_itemized: 0
  receipts: 0
  customer_refunds: 0
  goods_cost: 0
  other_business_income: 0
  business_costs: 0
  home_office: 0
  social_security_wages: 0
  students: []
cases:
- name: an employee with a refund
  outputs: {taxable_income: 36150.00, total_tax: 4121.00, amount_owed: -879.00, gets_refund: true}

- name: exactly the tax was withheld
  facts: {withheld: 4121}
  outputs: {amount_owed: 0.00, gets_refund: false}

- name: no income is left to tax
  facts: {wages: 13850}
  outputs: {taxable_income: 0.00, total_tax: 0.00}

- name: the last row of the tax table
  facts: {wages: 113849.99}
  outputs: {total_tax: 17394.00}

- name: the first amount above the table
  facts: {wages: 113850}
  outputs: {total_tax: 17400.00}

- name: the top bracket
  facts: {wages: 700000}
  outputs: {total_tax: 214207.50}

- name: a couple with four boxes
  facts: {filing_status: joint, age: 65, spouse_age: 65, blind: true, spouse_blind: true}
  outputs: {taxable_income: 16300.00}

- name: a spouse's boxes count only on a joint return
  facts: {filing_status: separate, spouse_age: 70, spouse_blind: true}
  outputs: {taxable_income: 36150.00}

- name: earnings just under $400 bear no self-employment tax
  facts: {self_employed: true, receipts: 433.12}
  outputs: {agi: 50433.12, total_tax: 4169.00}

- name: a cent more of profit does
  facts: {self_employed: true, receipts: 433.13}
  outputs: {agi: 50402.53, total_tax: 4230.20}

- name: wages have nearly filled the Social Security base
  facts:
    self_employed: true
    receipts: 30000
    business_costs: 10000
    wages: 160000
    social_security_wages: 160000
  outputs: {agi: 179719.78, total_tax: 33769.18}

- name: itemizing, with medical costs above the floor and local taxes above the cap
  facts:
    itemizes: true
    medical_costs: 5000
    state_tax: 8000
    real_estate_tax: 4000
    mortgage_interest: 6000
    cash_gifts: 500
  outputs: {taxable_income: 32250.00}

- name: dividends that reach the 15% band
  facts: {qualified_dividends: 20000, ordinary_dividends: 20000}
  outputs: {total_tax: 5849.75}

- name: dividends that reach the 20% band
  facts: {wages: 490000, qualified_dividends: 50000, ordinary_dividends: 50000}
  outputs: {total_tax: 147739.50}

- name: an undergraduate
  facts:
    students:
    - {costs: 3000, claimed_four_times: false, half_time: true, finished_four_years: false, drug_felony: false}
  outputs: {total_tax: 2771.00, total_payments: 5900.00}

- name: a third of the education credits stays
  facts:
    wages: 86666.67
    students:
    - {costs: 4000, claimed_four_times: false, half_time: true, finished_four_years: false, drug_felony: false}
    - {costs: 12000, claimed_four_times: false, half_time: true, finished_four_years: true, drug_felony: false}
  outputs: {total_tax: 10163.50, total_payments: 5333.00}

- name: a filer under 24 has none paid out
  facts:
    age: 23
    students:
    - {costs: 3000, claimed_four_times: false, half_time: true, finished_four_years: false, drug_felony: false}
  outputs: {total_payments: 5000.00}

- name: two children on a low income
  facts: {filing_status: head_of_household, wages: 22000, children: 2}
  outputs: {total_tax: 0.00, total_payments: 7925.00}

- name: three children and a small business
  facts: {wages: 0, self_employed: true, receipts: 4000, children: 3}
  outputs: {total_payments: 5282.60}

- name: a cent over the threshold costs $50 of the child credit
  facts: {wages: 200000.01, children: 1}
  outputs: {total_tax: 36450.00}

- name: credits that exceed the tax
  facts: {plug_in_credit: 7500}
  outputs: {total_tax: -3379.00}

- name: the refund turns on what was withheld
  facts: {withheld: null}
  claim: gets_refund
  verdict: open
  missing: [withheld]
