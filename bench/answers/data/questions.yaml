# Plain questions for `answer`, model-written. `convey` is the result that the stated facts give.
- {id: ask_01, policy: travel, question: "My domestic trip costs €640. Can I book?", convey: booking_allowed}
- {id: ask_02, policy: travel, question: "Hamburg to Munich, €1,400, and my manager hasn't signed off. Can I book?", convey: not booking_allowed}
- {id: ask_03, policy: travel, question: "I've been here 2 years and my manager signed off my trip from Madrid to Lisbon. Good to go?", convey: booking_allowed}
- {id: ask_04, policy: travel, question: "Ich bin seit 4 Monaten dabei. Darf ich ins Ausland reisen?", convey: not booking_allowed}
- {id: ask_05, policy: mortgage, question: "What is the fee on a loan of €200,000?", convey: fee = 2500}
- {id: ask_06, policy: mortgage, question: "It's my first home, a newly built flat. What is the highest loan-to-value I can get?", convey: ltv_limit = 80}
- {id: ask_07, policy: mortgage, question: "We're remortgaging a €300,000 house and want €270,000. Will you lend it?", convey: not approved}
- {id: ask_08, policy: leave, question: "I work part-time. Can I apply for the paid leave?", convey: not eligible}
- {id: ask_09, policy: leave, question: "Can I get the leave for 13 weeks in a row?", convey: not granted}
- id: ask_10
  policy: baggage
  facts: &ticket {fare: 280, cabin: main_cabin, region: us, direction: from_us, status: [], cardholder: false, military: none, own_flights: true}
  question: "I'm checking one bag, 26x18x10 inches and 44 lb. What will it cost?"
  convey: bag_fees = 40
- {id: ask_11, policy: baggage, facts: *ticket, question: "One checked bag, 60 lb, 28 by 18 by 12. How much is the fee?", convey: bag_fees = 140}
- id: ask_12
  policy: tax
  question: "My wages were $50,000, and $5,000 was withheld. Do I get a refund?"
  convey: amount_owed = -879
  facts:
    {filing_status: single, age: 40, spouse_age: 40, blind: false, spouse_blind: false, children: 0, other_dependents: 0,
      itemizes: false, self_employed: false, household_wages: 0, tips: 0, combat_pay: 0, interest: 0, qualified_dividends: 0,
      ordinary_dividends: 0, ira_income: 0, pension_income: 0, social_security_income: 0, qbi_deduction: 0, earned_income_credit: 0,
      state_refunds: 0, alimony: 0, business_sale_gain: 0, rental_income: 0, farm_income: 0, unemployment_pay: 0,
      other_income: 0, educator_costs: 0, hsa_deduction: 0, ira_deduction: 0, student_loan_interest: 0, other_adjustments: 0,
      minimum_tax: 0, premium_repayment: 0, misc_taxes: 0, foreign_tax_credit: 0, care_credit: 0, savers_credit: 0,
      elderly_credit: 0, plug_in_credit: 0, alternative_fuel_credit: 0, medical_costs: 0, state_tax: 0, real_estate_tax: 0,
      property_tax: 0, other_deductible_tax: 0, mortgage_interest: 0, unlisted_mortgage_interest: 0, unlisted_points: 0,
      investment_interest: 0, cash_gifts: 0, gifts_in_kind: 0, casualty_loss: 0, other_itemized: 0, receipts: 0,
      customer_refunds: 0, goods_cost: 0, other_business_income: 0, business_costs: 0, home_office: 0, social_security_wages: 0,
      students: []}
