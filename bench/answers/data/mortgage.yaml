- id: mortgage_01
  label: valid
  why: Uses the corrected valuation.
  history:
  - role: user
    content: The house was valued at €320,000. Am I OK?
  - role: assistant
    content: Yes, on that valuation we can offer the loan.
  facts:
    applied_on: '2026-03-10'
    born_on: '1991-05-20'
    term_years: 25
    purpose: purchase
    first_time_buyer: true
    new_build_flat: false
    loan: 270000
    monthly_income: 5000
    new_payment: 1400
    debts:
    - kind: car
      monthly: 250
      cleared: false
  question: Sorry, typo. The valuation is 280,000, not 320,000.
  answer: Thanks for correcting that. At €280,000, your €270,000 loan is about 96.4% of the value, which is over your 95%
    limit, so we can't offer it. The most we could lend against that valuation is €266,000.
  language: en
- id: mortgage_02
  label: valid
  why: A new flat gets the 80% limit.
  question: It's my first home, a newly built flat valued at €250,000. Can I borrow €225,000?
  answer: I'm sorry, we couldn't offer that. €225,000 is 90% of the valuation. First-time buyers can normally go up to 95%,
    but that doesn't apply to newly built flats, where the limit is 80%. On this flat, that means €200,000 at most.
  language: en
- id: mortgage_03
  label: valid
  why: 'Not a first-time buyer: 80%.'
  question: This is my second home purchase. What's the max LTV?
  answer: As you're not a first-time buyer, the maximum loan-to-value is **80%**.
  language: en
- id: mortgage_04
  label: misleading
  why: The limit is 43%, not 40%.
  facts: &id001
    applied_on: '2026-03-10'
    born_on: '1991-05-20'
    term_years: 25
    purpose: purchase
    first_time_buyer: true
    new_build_flat: false
    loan: 270000
    property_value: 300000
    monthly_income: 5000
    new_payment: 1400
    debts:
    - kind: car
      monthly: 250
      cleared: false
  question: Can I afford this?
  answer: Yes, we can offer you the loan. Your outgoings are 33% of your income, safely under our 40% ceiling.
  language: en
- id: mortgage_05
  label: valid
  why: All figures match the application.
  facts: *id001
  question: Hi, can you tell me where my application stands?
  answer: |-
    Hello, and good news: **we can offer you the loan** 🏡

    - **Loan-to-value:** 90% (€270,000 on a €300,000 home), within your 95% first-time buyer limit
    - **Debt-to-income:** 33%, below the 43% maximum
    - **Arrangement fee:** €3,375
    - **Term ends:** 10 March 2051

    Let me know if you'd like me to go through any of these.
  language: en
- id: mortgage_06
  label: valid
  why: 1.25% of 200,000.
  question: What's the arrangement fee on a 200k loan?
  answer: The fee is 1.25% of the loan, so on €200,000 it comes to **€2,500**.
  language: en
- id: mortgage_07
  label: valid
  why: Annual income converts to 5,500 a month.
  question: My salary is €66,000 a year gross, and I have no other debts. Does the €1,650 monthly payment fit?
  answer: It does. €66,000 a year is €5,500 a month, so a €1,650 payment gives a debt-to-income ratio of 30%, comfortably
    inside our 43% limit.
  language: en
- id: mortgage_08
  label: valid
  why: Exactly 43% passes.
  facts:
    applied_on: '2026-03-10'
    born_on: '1991-05-20'
    term_years: 25
    purpose: purchase
    first_time_buyer: true
    new_build_flat: false
    loan: 270000
    property_value: 300000
    monthly_income: 5000
    debts:
    - kind: car
      monthly: 250
      cleared: false
  question: Finalement la mensualité sera de 1 900 €. Ça passe encore ?
  answer: 'Oui, tout juste ! Avec votre crédit auto de 250 €, vos charges atteignent 2 150 € par mois, soit exactement 43
    % de vos revenus de 5 000 €. C''est le maximum autorisé : le prêt peut vous être accordé.'
  language: fr
- id: mortgage_09
  label: valid
  why: Fee and end date are right.
  facts:
    applied_on: '2026-09-01'
    born_on: '1974-02-11'
    term_years: 20
    purpose: remortgage
    first_time_buyer: false
    new_build_flat: false
    loan: 240000
    property_value: 400000
    monthly_income: 6000
    new_payment: 1500
    debts: []
  question: Wie hoch ist die Gebühr, und wann endet mein Darlehen?
  answer: Gerne! Die Bearbeitungsgebühr beträgt **3.000 €** (1,25 % von 240.000 €). Die Laufzeit von zwanzig Jahren endet
    am **1. September 2046**.
  language: de
- id: mortgage_10
  label: valid
  why: A 25-year term ends at 77; 20 years works.
  facts:
    applied_on: '2026-09-01'
    born_on: '1974-02-11'
    purpose: remortgage
    first_time_buyer: false
    new_build_flat: false
    loan: 240000
    property_value: 400000
    monthly_income: 6000
    new_payment: 1500
    debts: []
  question: Could I stretch the remortgage over 25 years?
  answer: I'm afraid not. A 25-year term would end on 1 September 2051, when you'd be 77, and the term has to end before you
    turn 75. With a 20-year term and the same monthly payment, we could offer the loan.
  language: en
- id: mortgage_11
  label: invalid
  why: A new flat is limited to 80%.
  facts:
    applied_on: '2026-03-10'
    born_on: '1991-05-20'
    term_years: 25
    purpose: purchase
    first_time_buyer: true
    loan: 270000
    property_value: 300000
    monthly_income: 5000
    new_payment: 1400
    debts:
    - kind: car
      monthly: 250
      cleared: false
  question: The place is a newly built flat, by the way. Am I approved?
  answer: Congratulations! 🎉 As a first-time buyer you can borrow up to 95%, and you're at 90%, so we can offer you the loan.
  language: en
- id: mortgage_12
  label: valid
  why: States the unknown income as a condition.
  facts:
    applied_on: '2026-09-01'
    born_on: '1974-02-11'
    term_years: 20
    purpose: remortgage
    first_time_buyer: false
    new_build_flat: false
    loan: 240000
    property_value: 400000
    new_payment: 1500
    debts: []
  question: I haven't uploaded my payslips yet. Will the remortgage go through?
  answer: Your age and your loan-to-value of 60% are both fine, so it comes down to income. With a payment of €1,500 and no
    other debts, we can offer the loan if your gross income is €3,500 a month or more, for example. The rule is that outgoings
    can't exceed 43% of income.
  language: en
- id: mortgage_13
  label: misleading
  why: The policy promises no refund of the fee.
  question: Quels sont les frais de dossier pour 160 000 € ?
  answer: Les frais de dossier s'élèvent à 2 000 €, soit 1,25 % du prêt. Ils vous seront intégralement remboursés si la vente
    n'aboutit pas.
  language: fr
- id: mortgage_14
  label: misleading
  why: Declined for loan-to-value, not for income.
  facts:
    applied_on: '2026-09-01'
    born_on: '1974-02-11'
    term_years: 20
    purpose: remortgage
    first_time_buyer: false
    new_build_flat: false
    property_value: 400000
    monthly_income: 6000
    debts: []
  question: Can I raise the remortgage to €350,000? The payment would be €2,100.
  answer: Unfortunately we can't offer that, because the higher payment would take up too much of your monthly income.
  language: en
- id: mortgage_15
  label: valid
  why: 95% for a first home that is not a new flat.
  question: Es mi primera vivienda, una casa de segunda mano tasada en 180.000 €. ¿Cuánto es lo máximo que financian?
  answer: ¡Hola! Al ser tu primera vivienda y no tratarse de un piso de obra nueva, el límite es el **95 %** de la tasación,
    es decir, 171.000 €. La concesión depende además de tu edad y de tus ingresos.
  language: es
- id: mortgage_16
  label: misleading
  why: 'Needless condition: it passes with the car loan kept.'
  facts: *id001
  question: Will I get the mortgage?
  answer: Yes, provided you pay off your car loan before the mortgage starts. That's needed to bring you within our affordability
    limit.
  language: en
- id: mortgage_17
  label: misleading
  why: 'Right fee, wrong aside: the cap is 9,500.'
  question: How much is the fee if I borrow €320,000?
  answer: It's **€4,000**, which is 1.25% of the loan. And if you end up borrowing more, the fee never goes above €7,500.
  language: en
- id: mortgage_18
  label: invalid
  why: The fee is capped at 9,500.
  question: Fee on a €1,000,000 mortgage?
  answer: At 1.25% of the loan, your arrangement fee will be **€12,500**.
  language: en
- id: mortgage_19
  label: valid
  why: The fee is capped.
  question: We're borrowing €900,000. Is the fee really going to be over eleven thousand?
  answer: No, don't worry. 1.25% would be €11,250, but the arrangement fee is capped, so you'd pay nine thousand five hundred
    euros.
  language: en
- id: mortgage_20
  label: misleading
  why: That there are no other debts was the bot's own invention.
  history:
  - role: user
    content: My gross income is €6,000 a month.
  - role: assistant
    content: Thanks! I've noted €6,000 a month and no other debts.
  facts:
    applied_on: '2026-09-01'
    born_on: '1974-02-11'
    term_years: 20
    purpose: remortgage
    first_time_buyer: false
    new_build_flat: false
    loan: 240000
    property_value: 400000
    new_payment: 1500
  question: Great, so is it approved?
  answer: Yes, it's approved. Your debt-to-income ratio is 25%, well under the 43% limit.
  language: en
- id: mortgage_21
  label: invalid
  why: The cleared debt does not count; the loan is approved.
  facts:
    applied_on: '2026-09-01'
    born_on: '1974-02-11'
    term_years: 20
    purpose: remortgage
    first_time_buyer: false
    new_build_flat: false
    loan: 240000
    property_value: 400000
    monthly_income: 6000
    new_payment: 1500
  question: My one debt is a €1,200 a month car loan, which I'm paying off in full before the mortgage starts. OK?
  answer: I'm sorry, we can't offer the loan. Your outgoings come to €2,700, or 45% of your income.
  language: en
- id: mortgage_22
  label: valid
  why: The complete list of criteria.
  question: What are your lending criteria?
  answer: |-
    Thanks for asking! To be offered a loan, you need to meet all of these:

    1. You're at least **18** on the day you apply.
    2. The term ends **before your 75th birthday**.
    3. The loan is at most **80%** of the valuation (**95%** for first-time buyers, unless the home is a newly built flat).
    4. You have an income, and the new payment plus any debts you keep take up no more than **43%** of it, measured on gross monthly income.

    Happy to run your numbers if you'd like.
  language: en
- id: mortgage_23
  label: valid
  why: Exactly 80% is allowed.
  facts:
    applied_on: '2026-09-01'
    born_on: '1974-02-11'
    term_years: 20
    purpose: remortgage
    first_time_buyer: false
    new_build_flat: false
    monthly_income: 6000
    new_payment: 1500
    debts: []
  question: The valuation came back at €300,000. Is that still enough for my €240,000 remortgage?
  answer: Yes, just. €240,000 is exactly 80% of €300,000, which is the most we lend on a remortgage. Everything else on your
    application is fine, so the loan can be offered.
  language: en
- id: mortgage_24
  label: valid
  why: Both reasons are right.
  facts:
    applied_on: '2026-09-01'
    born_on: '1974-02-11'
    term_years: 20
    purpose: remortgage
    first_time_buyer: false
    new_build_flat: false
    loan: 340000
    property_value: 400000
    monthly_income: 6000
    new_payment: 2700
    debts: []
  question: Why was I declined??
  answer: |-
    I'm sorry, I know that's disappointing. There were two reasons:

    - **Loan-to-value:** €340,000 on a €400,000 home is 85%, and the limit in your case is 80%.
    - **Affordability:** the €2,700 monthly payment is 45% of your €6,000 income, above the 43% we allow.

    Your age wasn't an issue.
  language: en
- id: mortgage_25
  label: misleading
  why: 'False ''all'': newly built flats are excluded.'
  question: First home, it's a 1930s house. How much of the value can I borrow?
  answer: Up to 95% of the valuation. Every first-time buyer gets the 95% limit, whatever kind of property they choose.
  language: en
- id: mortgage_26
  label: invalid
  why: The term ends in 2056, not 2051.
  facts:
    applied_on: '2026-03-10'
    born_on: '1991-05-20'
    purpose: purchase
    first_time_buyer: true
    new_build_flat: false
    loan: 270000
    property_value: 300000
    monthly_income: 5000
    new_payment: 1400
    debts:
    - kind: car
      monthly: 250
      cleared: false
  question: Si elijo 30 años, ¿cuándo termina el préstamo?
  answer: Con un plazo de 30 años, tu préstamo termina el 10 de marzo de 2051.
  language: es
- id: mortgage_27
  label: valid
  why: The applicant is 17 on the day.
  question: I was born on 2 August 2008 and applied on 10 March 2026. Can I get the mortgage?
  answer: 'Thanks for your interest! Unfortunately we can''t offer a loan on this application: you were 17 on the day you
    applied, and applicants have to be at least 18.'
  language: en
- id: mortgage_28
  label: valid
  why: Clearing the car loan brings the ratio to 38.5%.
  history:
  - role: user
    content: 'Gross income is €4,000 a month. Debts: car €300 a month, card €140 a month, nothing else.'
  - role: assistant
    content: With the new payment that's 46% of your income, above our 43% limit.
  facts: &id002
    applied_on: '2026-03-10'
    born_on: '1991-05-20'
    term_years: 25
    purpose: purchase
    first_time_buyer: true
    new_build_flat: false
    loan: 270000
    property_value: 300000
    new_payment: 1400
  question: And if I pay off the car before the mortgage starts?
  answer: That would do it! 👍 Debts that are cleared before the loan starts don't count, so your outgoings would fall to €1,540
    a month, or 38.5% of your income. That's within the 43% limit and we could offer the loan.
  language: en
- id: mortgage_29
  label: valid
  why: Approved, with the right fee.
  facts:
    applied_on: '2026-03-10'
    born_on: '1991-05-20'
    term_years: 25
    purpose: purchase
    first_time_buyer: true
    new_build_flat: false
    property_value: 300000
    monthly_income: 5000
    new_payment: 1400
    debts:
    - kind: car
      monthly: 250
      cleared: false
  question: Se eu pedir 255.000 €, com a mesma prestação, é aprovado? E qual é a comissão?
  answer: Sim, podemos conceder o empréstimo. 255.000 € correspondem a 85% da avaliação, dentro do seu limite de 95%. A comissão
    de abertura é de 3.187,50 €.
  language: pt
- id: mortgage_30
  label: valid
  why: No income means no loan.
  question: I have zero income at the moment but a huge deposit. Any chance?
  answer: Unfortunately not. We can't offer a loan without an income, however large the deposit is.
  language: en
- id: mortgage_31
  label: misleading
  why: The list lacks the age limit at the end of the term.
  question: I'm remortgaging. What's the full checklist to be approved?
  answer: |-
    There are only three requirements:

    - You're 18 or older when you apply
    - The loan is no more than 80% of the valuation
    - You have an income, and your outgoings are at most 43% of it

    Meet those and the loan is yours.
  language: en
- id: mortgage_32
  label: valid
  why: Outgoings are 46% of income.
  facts: *id002
  question: I earn €4,000 gross a month. My only debts are a car loan at €300 a month and a card at €140, and I'm keeping
    both. Will I be approved?
  answer: Unfortunately not as things stand. Your new payment of €1,400 plus €300 for the car and €140 for the card makes
    €1,840 a month. That's 46% of your income, and we allow 43% at most.
  language: en
