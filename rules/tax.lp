%@ policy tax "US individual income tax return, 2023"
%@   source "Form 1040; Schedules 1, 2, 3, A, C, SE and 8812; Form 8863"
%@   context "An example, not tax advice. It covers the lines that RuleArena's returns fill in, and each assumption marks where their answers depart from the forms."

%@ input filing_status: enum(single, joint, separate, head_of_household, surviving_spouse)
%@   "Under which status is the return filed?"
%@   section "Who files"
%@ input age: int 0..120 "What is the filer's age?"
%@ input spouse_age: int 0..120 "What is the spouse's age?"
%@ input blind: bool "Is the filer legally blind?"
%@ input spouse_blind: bool "Is the spouse legally blind?"
%@ input children: int 0..20 "For how many children is the child tax credit claimed?"
%@ input other_dependents: int 0..20 "How many dependents are there besides them?"
%@ input itemizes: bool "Are deductions itemized on Schedule A?"
%@ input self_employed: bool "Was the filer a sole proprietor during the year?"

%@ input wages: money(USD) 0.. "What do the wages on all W-2 forms come to?"
%@   section "Income and payments (Form 1040)"
%@ input household_wages: money(USD) 0.. "What pay for household work is on no W-2?"
%@ input tips: money(USD) 0.. "What tips are on no W-2?"
%@ input combat_pay: money(USD) 0.. "How much nontaxable combat pay was there?"
%@ input interest: money(USD) 0.. "How much taxable interest was there?"
%@ input qualified_dividends: money(USD) 0.. "What do the qualified dividends come to?"
%@ input ordinary_dividends: money(USD) 0.. "What do the ordinary dividends come to?"
%@ input ira_income: money(USD) 0.. "What is the taxable part of IRA distributions?"
%@ input pension_income: money(USD) 0.. "What is the taxable part of pensions and annuities?"
%@ input social_security_income: money(USD) 0.. "What is the taxable part of Social Security benefits?"
%@ input qbi_deduction: money(USD) 0.. "How large is the qualified business income deduction?"
%@ input withheld: money(USD) 0.. "What federal income tax has been withheld?"
%@ input earned_income_credit: money(USD) 0.. "How large is the earned income credit?"

%@ input state_refunds: money(USD) 0.. "How much refunded state or local tax is taxable?"
%@   section "Other income and adjustments (Schedule 1)"
%@ input alimony: money(USD) 0.. "How much alimony received is taxable?"
%@ input business_sale_gain: money(USD) "What is the gain on business property sold? A loss is negative."
%@ input rental_income: money(USD) "What did rentals, royalties and partnerships bring? A loss is negative."
%@ input farm_income: money(USD) "What did farming bring? A loss is negative."
%@ input unemployment_pay: money(USD) 0.. "How much unemployment compensation was there?"
%@ input other_income: money(USD) "What does all other income come to?"
%@ input educator_costs: money(USD) 0.. "How much is deducted for educator expenses?"
%@ input hsa_deduction: money(USD) 0.. "How large is the health savings account deduction?"
%@ input ira_deduction: money(USD) 0.. "How large is the IRA deduction?"
%@ input student_loan_interest: money(USD) 0.. "How much is deducted for interest on student loans?"
%@ input other_adjustments: money(USD) 0.. "What do the other adjustments to income come to?"

%@ input minimum_tax: money(USD) 0.. "How much alternative minimum tax is due?"
%@   section "Other taxes and credits (Schedules 2 and 3)"
%@ input premium_repayment: money(USD) 0.. "What excess advance premium tax credit is to be repaid?"
%@ input misc_taxes: money(USD) 0.. "What do Schedule 2's remaining taxes come to?"
%@ input foreign_tax_credit: money(USD) 0.. "How large is the foreign tax credit?"
%@ input care_credit: money(USD) 0.. "How large is the child and dependent care credit?"
%@ input savers_credit: money(USD) 0.. "How large is the retirement savings credit?"
%@ input elderly_credit: money(USD) 0.. "How large is the credit for the elderly or disabled?"
%@ input plug_in_credit: money(USD) 0.. "How large is the plug-in vehicle credit?"
%@ input alternative_fuel_credit: money(USD) 0.. "How large is the credit for alternative fuel?"

%@ input medical_costs: money(USD) 0.. "What do medical and dental expenses come to?"
%@   section "Itemized deductions (Schedule A)"
%@ input state_tax: money(USD) 0.. "How much state and local income or sales tax was paid?"
%@ input real_estate_tax: money(USD) 0.. "How much state and local real estate tax was paid?"
%@ input property_tax: money(USD) 0.. "How much state and local personal property tax was paid?"
%@ input other_deductible_tax: money(USD) 0.. "What do other deductible taxes come to?"
%@ input mortgage_interest: money(USD) 0.. "How much in mortgage interest and points is on Form 1098?"
%@ input unlisted_mortgage_interest: money(USD) 0.. "How much mortgage interest is on no Form 1098?"
%@ input unlisted_points: money(USD) 0.. "How much in points is on no Form 1098?"
%@ input investment_interest: money(USD) 0.. "How much investment interest was paid?"
%@ input cash_gifts: money(USD) 0.. "How much went to charity by cash or check?"
%@ input gifts_in_kind: money(USD) 0.. "How much went to charity in other ways?"
%@ input casualty_loss: money(USD) 0.. "What do deductible casualty and theft losses come to?"
%@ input other_itemized: money(USD) 0.. "What do the other itemized deductions come to?"

%@ input receipts: money(USD) 0.. "What were the business's gross receipts?"
%@   section "The business (Schedules C and SE)"
%@ input customer_refunds: money(USD) 0.. "What were its returns and allowances?"
%@ input goods_cost: money(USD) 0.. "What was its cost of goods sold?"
%@ input other_business_income: money(USD) 0.. "What else did it earn?"
%@ input business_costs: money(USD) 0.. "What were its expenses, other than for the home?"
%@ input home_office: money(USD) 0.. "What were its expenses for using the home?"
%@ input social_security_wages: money(USD) 0.. "On how much in wages was Social Security tax already paid?"

%@ input students: table(costs: money(USD) 0.., claimed_four_times: bool, half_time: bool,
%@     finished_four_years: bool, drug_felony: bool) "Whose education expenses are claimed?"
%@   section "Education (Form 8863)"

%@ output total_income: money(USD) "All income, before adjustments."
%@ output agi: money(USD) "The adjusted gross income."
%@ output taxable_income: money(USD) 0.. "The income on which tax is due."
%@ output total_tax: money(USD) "The year's tax, after credits."
%@ output total_payments: money(USD) "What was withheld, with the refundable credits."
%@ output amount_owed: money(USD) "What is left to pay. A refund is negative."
%@ output gets_refund: bool "A refund is due."

% How explanations word the steps in between
%@ helper profit(amount) "the business's profit is {amount}"
%@ helper net_earnings(amount) "taxed earnings from self-employment are {amount}"
%@ helper schedule(name) "the rates are those of schedule {name}"
%@ helper rate_schedule(status, name) "the status {status} takes schedule {name}"
%@ helper bracket(schedule, rate, start, end) "schedule {schedule} has the rate {rate} from {start} to {end}"
%@ helper standard_amounts(status, basic, extra) "the status {status} deducts {basic}, with {extra} for each box"
%@ helper dividend_limits(schedule, low, high) "in schedule {schedule} the bands for dividends end at {low} and {high}"
%@ helper local_cap(amount) "state and local taxes count up to {amount}"
%@ helper claims_education "there is a claim to education credits"
%@ helper family_threshold(amount) "the credits for dependents shrink above an income of {amount}"
%@ helper box(person, reason) "the {person} checks the box {reason}"
%@ helper deduction(amount) "the standard or itemized deduction is {amount}"
%@ helper base(part, amount) "{part} taxable income is {amount}"
%@ helper rated(part, amount) "{part} taxable income is taxed as {amount}"
%@ helper slice(part, rate, amount) "of {part} taxable income, {amount} is taxed at {rate}"
%@ helper bracket_tax(part, amount) "the tax on {part} taxable income is {amount}"
%@ helper dividends_at(rate, amount) "dividends of {amount} are taxed at {rate}"
%@ helper eligible(student) "student {student} qualifies for the opportunity credit"
%@ helper student_credit(student, amount) "the opportunity credit for student {student} is {amount}"
%@ helper phase_out(start, end) "the education credits phase out from {start} to {end}"
%@ helper share(share) "the share of the education credits that stays is {share}"
%@ helper family_cut(amount) "income cuts the credits for dependents by {amount}"
%@ helper payout_limit(amount) "at most {amount} of the child credit can be paid out"

% The figures for 2023

rate_schedule(single, x). rate_schedule((joint; surviving_spouse), y1).
rate_schedule(separate, y2). rate_schedule(head_of_household, z).

% bracket(Schedule, Rate, From, To)
bracket((x; y2), 0.10, 0, 11000).       bracket(y1, 0.10, 0, 22000).        bracket(z, 0.10, 0, 15700).
bracket((x; y2), 0.12, 11000, 44725).   bracket(y1, 0.12, 22000, 89450).    bracket(z, 0.12, 15700, 59850).
bracket((x; y2), 0.22, 44725, 95375).   bracket(y1, 0.22, 89450, 190750).   bracket(z, 0.22, 59850, 95350).
bracket((x; y2), 0.24, 95375, 182100).  bracket(y1, 0.24, 190750, 364200).  bracket(z, 0.24, 95350, 182100).
bracket((x; y2), 0.32, 182100, 231250). bracket(y1, 0.32, 364200, 462500).  bracket(z, 0.32, 182100, 231250).
bracket(x, 0.35, 231250, 578125).       bracket(y1, 0.35, 462500, 693750).  bracket(z, 0.35, 231250, 578100).
bracket(y2, 0.35, 231250, 346875).

% standard_amounts(Status, Basic, For each box that is checked)
standard_amounts(single, 13850, 1850). standard_amounts(head_of_household, 20800, 1850).
standard_amounts(separate, 13850, 1500). standard_amounts((joint; surviving_spouse), 27700, 1500).

% dividend_limits(Schedule, Top of the 0% band, Top of the 15% band)
dividend_limits(x, 44625, 492300). dividend_limits(y1, 89250, 553850).
dividend_limits(y2, 44625, 276900). dividend_limits(z, 59750, 523050).

% The business

%@ rule gross_business_income "A business earns its receipts and other income, less returns and the cost of goods sold."
%@   source "Schedule C, lines 1 to 7"
business_income(R - Back - Goods + Other) :- self_employed,
    receipts(R), customer_refunds(Back), goods_cost(Goods), other_business_income(Other).

%@ rule profit "Its profit is that less its expenses, the home's included. Without a business there is none."
%@   source "Schedule C, lines 28 to 31"
profit(I - Costs - Home) :- business_income(I), business_costs(Costs), home_office(Home).
profit(0) :- not self_employed.

%@ rule net_earnings "Self-employment tax falls on 92.35% of the profit, if that comes to $400 or more."
%@   source "Schedule SE, line 4"
net_earnings(E) :- profit(P), E = @round(0.9235 * P, 2), E >= 400.

%@ rule social_security "Social Security is 12.4% of those earnings, as far as wages have left room below $160,200."
%@   source "Schedule SE, lines 7 to 10"
social_security_tax(@round(0.124 * @min(E, @max(160200 - W, 0)), 2)) :- net_earnings(E), social_security_wages(W).

%@ rule self_employment_tax "Medicare adds 2.9% of the earnings, with no ceiling."
%@   source "Schedule SE, lines 11 and 12"
self_employment_tax(S + @round(0.029 * E, 2)) :- social_security_tax(S), net_earnings(E).
self_employment_tax(0) :- not net_earnings(_).

%@ rule half_deductible "Half of that tax can be deducted."
%@   source "Schedule SE, line 13"
self_employment_deduction(@round(T / 2, 2)) :- self_employment_tax(T).

% Income

%@ rule pay "Pay is all wages and tips, on a W-2 or not."
%@   source "Form 1040, line 1"
pay(W + H + T) :- wages(W), household_wages(H), tips(T).

%@ rule additional_income "Additional income is the business's profit and the rest of Schedule 1, Part I."
%@   source "Schedule 1, line 10"
additional_income(Refunds + Alimony + Profit + Sale + Rent + Farm + Benefit + Other) :-
    state_refunds(Refunds), alimony(Alimony), profit(Profit), business_sale_gain(Sale),
    rental_income(Rent), farm_income(Farm), unemployment_pay(Benefit), other_income(Other).

%@ rule total_income "Pay, interest, dividends, retirement income and additional income make up total income."
%@   source "Form 1040, line 9"
total_income(Pay + Interest + Dividends + Ira + Pension + Benefits + More) :-
    pay(Pay), interest(Interest), ordinary_dividends(Dividends), ira_income(Ira),
    pension_income(Pension), social_security_income(Benefits), additional_income(More).

%@ rule agi "The adjustments of Schedule 1, Part II, bring it down to adjusted gross income."
%@   source "Schedule 1, line 26; Form 1040, line 11"
adjustments(Educator + Hsa + Half + Ira + Loans + Other) :-
    educator_costs(Educator), hsa_deduction(Hsa), self_employment_deduction(Half),
    ira_deduction(Ira), student_loan_interest(Loans), other_adjustments(Other).
agi(I - A) :- total_income(I), adjustments(A).

% Deductions

%@ rule filer_boxes "Being 65 or over checks a box, and so does being blind."
%@   source "Form 1040, Age/Blindness"
box(filer, aged) :- age(A), A >= 65.
box(filer, blind) :- blind.

%@ rule spouse_boxes "A spouse's boxes count on a joint return."
%@   source "Form 1040, Age/Blindness"
box(spouse, aged) :- filing_status(joint), spouse_age(A), A >= 65.
box(spouse, blind) :- filing_status(joint), spouse_blind.

%@ rule standard_deduction "Whoever does not itemize deducts the amount for their status, and more for each checked box."
%@   source "Form 1040, line 12"
deduction(Basic + More) :- not itemizes, filing_status(S), standard_amounts(S, Basic, Each),
    More = #sum { Each, Who, Why : box(Who, Why) }.

%@ rule medical "Medical expenses count where they exceed 7.5% of adjusted gross income."
%@   source "Schedule A, lines 1 to 4"
deductible_medical(@max(C - @round(0.075 * I, 2), 0)) :- medical_costs(C), agi(I).

%@ rule taxes_paid "State and local taxes count up to $10,000 in all, or $5,000 when filing separately. Other taxes have no cap."
%@   source "Schedule A, lines 5 to 7"
local_cap(10000) :- not filing_status(separate).
local_cap(5000) :- filing_status(separate).
deductible_taxes(@min(State + Estate + Property, Cap) + Other) :- local_cap(Cap),
    state_tax(State), real_estate_tax(Estate), property_tax(Property), other_deductible_tax(Other).

%@ rule interest_paid "Mortgage interest, points and investment interest count in full."
%@   source "Schedule A, lines 8 to 10"
deductible_interest(Listed + Unlisted + Points + Investment) :- mortgage_interest(Listed),
    unlisted_mortgage_interest(Unlisted), unlisted_points(Points), investment_interest(Investment).

%@ rule itemized_deduction "Whoever itemizes deducts those three, with gifts to charity, losses and the other items."
%@   source "Schedule A, lines 11 to 17"
deduction(Medical + Taxes + Interest + Cash + Goods + Losses + Other) :- itemizes,
    deductible_medical(Medical), deductible_taxes(Taxes), deductible_interest(Interest),
    cash_gifts(Cash), gifts_in_kind(Goods), casualty_loss(Losses), other_itemized(Other).

%@ rule taxable_income "What remains of adjusted gross income after that deduction and the one for business income is taxable."
%@   source "Form 1040, lines 13 to 15"
taxable_income(@max(I - D - Q, 0)) :- agi(I), deduction(D), qbi_deduction(Q).

% Income tax

%@ rule schedule "Each filing status has its schedule of rates."
%@   source "Form 1040 instructions, Tax Rate Schedules"
schedule(S) :- filing_status(Status), rate_schedule(Status, S).

%@ rule tax_bases "The rates are applied to all taxable income, and again to the part that is not qualified dividends."
%@   source "Qualified Dividends Worksheet, lines 5, 22 and 24"
base(all, I) :- taxable_income(I).
base(ordinary, @max(I - Q, 0)) :- taxable_income(I), qualified_dividends(Q).

%@ assume tax_table "The tax table has rows of $50 all the way from zero to $100,000, and taxes the middle of each."
%@   context "The printed table has narrower rows below $3,000."
rated(B, 0) :- base(B, 0).
rated(B, 50 * @floor(I / 50) + 25) :- base(B, I), 0 < I < 100000.

%@ rule above_the_table "An amount of $100,000 or more is taxed as it stands."
%@   source "Form 1040 instructions, Tax Computation Worksheet"
rated(B, I) :- base(B, I), I >= 100000.

%@ rule brackets "Each bracket's rate falls on the income within it, and 37% on what is above them all."
%@   source "Form 1040 instructions, Tax Rate Schedules"
slice(B, Rate, @min(I, To) - From) :- rated(B, I), schedule(S), bracket(S, Rate, From, To), I > From.
slice(B, 0.37, I - Top) :- rated(B, I), schedule(S), bracket(S, 0.35, _, Top), I > Top.

%@ assume to_the_cent "The tax from the brackets is rounded to the cent."
%@   context "The printed table rounds to the dollar."
bracket_tax(B, @round(T, 2)) :- base(B, _), T = #sum { Rate * Amount, Rate : slice(B, Rate, Amount) }.

%@ rule dividend_rates "Qualified dividends sit on top of other income, and bear 0%, 15% or 20% by the band that they reach."
%@   source "Qualified Dividends Worksheet, lines 6 to 21"
dividends_at(0.15, @max(@min(I, High) - @max(O, Low), 0)) :-
    taxable_income(I), base(ordinary, O), schedule(S), dividend_limits(S, Low, High).
dividends_at(0.20, @max(I - @max(O, High), 0)) :-
    taxable_income(I), base(ordinary, O), schedule(S), dividend_limits(S, _, High).
dividend_tax(@round(0.15 * Middle + 0.20 * Upper, 2)) :- dividends_at(0.15, Middle), dividends_at(0.20, Upper).

%@ rule income_tax "Dividends are taxed apart from other income, unless taxing everything together comes to less."
%@   source "Qualified Dividends Worksheet, lines 23 to 25"
income_tax(@min(Ordinary + D, All)) :- bracket_tax(ordinary, Ordinary), dividend_tax(D), bracket_tax(all, All).

%@ rule tax_before_credits "The alternative minimum tax and any premium credit to repay are added to it."
%@   source "Schedule 2, line 3; Form 1040, line 18"
tax_before_credits(T + M + P) :- income_tax(T), minimum_tax(M), premium_repayment(P).

% Education credits

%@ rule opportunity_students "The opportunity credit is for at least half-time study in the first four years, four times at most, and not after a drug felony."
%@   source "Form 8863, lines 23 to 26"
eligible(N) :- students_half_time(N, true), students_finished_four_years(N, false),
    students_claimed_four_times(N, false), students_drug_felony(N, false).

%@ rule opportunity_credit "For each such student it is the first $2,000 of expenses, and 25% of the second."
%@   source "Form 8863, lines 27 to 30 and 1"
student_credit(N, C) :- eligible(N), students_costs(N, C), C <= 2000.
student_credit(N, 2000 + @round(0.25 * (@min(C, 4000) - 2000), 2)) :- eligible(N), students_costs(N, C), C > 2000.
full_opportunity_credit(S) :- S = #sum { C, N : student_credit(N, C) }.

%@ rule learning_credit "The lifetime learning credit is 20% of the other students' expenses, of which $10,000 count at most."
%@   source "Form 8863, lines 10 to 12"
full_learning_credit(@round(0.20 * @min(S, 10000), 2)) :- S = #sum { C, N : students_costs(N, C), not eligible(N) }.

%@ rule phase_out "Both shrink to nothing as income goes from $80,000 to $90,000, or twice those on a joint return. The share that stays has three places."
%@   source "Form 8863, lines 2 to 7 and 13 to 18"
phase_out(80000, 90000) :- not filing_status(joint).
phase_out(160000, 180000) :- filing_status(joint).
share(1) :- agi(I), phase_out(From, _), I <= From.
share(@round((To - I) / (To - From), 3)) :- agi(I), phase_out(From, To), From < I < To.
share(0) :- agi(I), phase_out(_, To), I >= To.
opportunity_credit(@round(C * S, 2)) :- full_opportunity_credit(C), share(S).
learning_credit(@round(C * S, 2)) :- full_learning_credit(C), share(S).

%@ assume refundable_education "From the age of 24, a filer can have 40% of the opportunity credit paid out; a younger one cannot."
%@   context "The form bars only some filers under 24."
%@   source "Form 8863, line 8"
refundable_education(@round(0.40 * C, 2)) :- opportunity_credit(C), age(A), A >= 24.
refundable_education(0) :- age(A), A < 24.

%@ rule education_limit "The rest can offset only the tax that the foreign tax, care and elderly credits leave."
%@   source "Form 8863 instructions, Credit Limit Worksheet"
education_limit(T - Foreign - Care - Elderly) :-
    tax_before_credits(T), foreign_tax_credit(Foreign), care_credit(Care), elderly_credit(Elderly).

%@ assume education_credit "With a student, and income below the end of the phase-out, that limit applies even if it is negative."
%@   source "Form 8863, line 19"
claims_education :- students_row(_), agi(I), phase_out(_, To), I < To.
education_credit(@min(O - Refundable + L, Limit)) :- claims_education,
    opportunity_credit(O), refundable_education(Refundable), learning_credit(L), education_limit(Limit).
education_credit(0) :- not claims_education.

% Credits for children and other dependents

%@ rule family_threshold "These credits are cut by $50 for each $1,000, or part of it, of income above $200,000, or $400,000 on a joint return."
%@   source "Schedule 8812, lines 9 to 11"
family_threshold(200000) :- not filing_status(joint).
family_threshold(400000) :- filing_status(joint).
family_cut(50 * @ceil(@max(I - T, 0) / 1000)) :- agi(I), family_threshold(T).

%@ rule family_credit "Before the cut, they are $2,000 a child and $500 for any other dependent."
%@   source "Schedule 8812, lines 4 to 8 and 12"
family_credit(F) :- children(C), other_dependents(D), family_cut(Cut), F = 2000 * C + 500 * D - Cut, F > 0.

%@ assume dependent_credit "They offset the tax that is left after the education and savers' credits too, even if that is negative."
%@   source "Schedule 8812, lines 13 and 14"
dependent_credit(@min(F, Limit - E - S)) :-
    family_credit(F), education_limit(Limit), education_credit(E), savers_credit(S).
dependent_credit(0) :- not family_credit(_).

%@ rule earned_income "Earned income is pay, combat pay and profit, less the deduction for self-employment tax. A loss counts as none."
%@   source "Schedule 8812, line 18a"
earnings(P + C + B) :- pay(P), combat_pay(C), profit(B).
earned_income(E - Half) :- earnings(E), E > 0, self_employment_deduction(Half).
earned_income(0) :- earnings(E), E <= 0.

%@ rule earnings_limit "Of the unused credit, 15% of earned income above $2,500 can be paid out."
%@   source "Schedule 8812, lines 19 and 20"
earnings_limit(@round(0.15 * @max(E - 2500, 0), 2)) :- earned_income(E).
payout_limit(L) :- earnings_limit(L), children(C), C < 3.

%@ assume large_families "From three children up, that limit is at least half of the self-employment tax."
%@   context "The form counts withheld payroll taxes too, and takes off the earned income credit."
%@   source "Schedule 8812, lines 21 to 26"
payout_limit(@max(L, Half)) :- earnings_limit(L), self_employment_deduction(Half), children(C), C >= 3.

%@ rule refundable_child_credit "No more is paid out than went unused, nor more than $1,600 a child."
%@   source "Schedule 8812, lines 16, 17 and 27"
refundable_child_credit(@min(F - Used, 1600 * C, Limit)) :-
    family_credit(F), dependent_credit(Used), children(C), payout_limit(Limit).
refundable_child_credit(0) :- not family_credit(_).

% The balance

%@ rule credits "The credits against tax are those for dependents and those of Schedule 3, Part I."
%@   source "Schedule 3, line 8; Form 1040, line 21"
credits(Dependents + Foreign + Care + Education + Savers + Elderly + Vehicle + Fuel) :-
    dependent_credit(Dependents), foreign_tax_credit(Foreign), care_credit(Care), education_credit(Education),
    savers_credit(Savers), elderly_credit(Elderly), plug_in_credit(Vehicle), alternative_fuel_credit(Fuel).

%@ assume credits_in_full "They are subtracted in full, even where they exceed the tax."
%@   context "The form stops at zero."
%@   source "Form 1040, line 22"
tax_after_credits(T - C) :- tax_before_credits(T), credits(C).

%@ rule total_tax "Self-employment tax and Schedule 2's remaining taxes come on top."
%@   source "Schedule 2, line 21; Form 1040, line 24"
total_tax(T + S + M) :- tax_after_credits(T), self_employment_tax(S), misc_taxes(M).

%@ rule payments "Tax withheld counts as paid, and so does each refundable credit."
%@   source "Form 1040, lines 25 to 33"
total_payments(W + Earned + Child + Education) :-
    withheld(W), earned_income_credit(Earned), refundable_child_credit(Child), refundable_education(Education).

%@ rule balance "The filer owes the tax that is not yet paid, and is refunded what was overpaid."
%@   source "Form 1040, lines 34 and 37"
amount_owed(T - P) :- total_tax(T), total_payments(P).
gets_refund :- amount_owed(A), A < 0.
