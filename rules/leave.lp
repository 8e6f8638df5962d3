%@ policy leave "Paid leave of absence"
%@   source "Leave of Absence, Paid (LoAP) Policy (aws-samples, MIT-0)"

%@ input full_time: bool "Is the employee on a full-time contract?"
%@ input weekly_hours: number(2) 0..168 "How many hours a week does the employee work?"
%@ input level: int 1..20 "What is the employee's job level?"
%@   context "Give the number alone: 6 for L6, which is Senior, and 10 for L10, which is Vice President."
%@ input senior_years: number(2) 0..80 "How many years has the employee served at level 6 or above?"
%@ input improvement_plan: bool "Is the employee on a performance improvement plan?"
%@ input disciplinary_penalty: bool "Does the employee's file hold a disciplinary penalty that is still in force?"
%@ input other_leave_left: bool "Could the employee still take some other leave, statutory or from the company?"
%@ input overlaps_other_leave: bool "Would this leave run alongside another, statutory or from the company?"
%@ input days: int 1.. "How many calendar days in a row are asked for?"
%@ input days_in_12_months: int 1..366 "How many days of this leave would fall within any 12 months, at most?"
%@   context "Count the days now asked for together with those already taken or booked."
%@ input sent_through_myhr: bool "Did the request go to the leave team (DLS) through MyHR?"
%@ input notice_days: int 0.. "How many calendar days before the leave starts was it requested?"
%@ input emergency: bool "Is the leave for an emergency?"
%@ input emergency_evidence: bool "Is there reasonable evidence of the emergency?"
%@ input assessed_by: enum(nobody, senior_leader, skip_level_leader, someone_else) "Who has assessed the request?"
%@   context "A senior leader is one at level 6 or above; the skip-level leader is the manager's manager."
%@ input documents: enum(not_requested, outstanding, provided) "Has the company asked for proof of the need, and had it?"
%@ input closed_period: bool "Does the leave fall in a period that the business has closed to such leave?"
%@ input company_agrees: bool "Has the manager or the HR representative agreed to the request?"
%@ input days_away: int 1.. "For how many days will the employee be away, with any unpaid leave that follows?"
%@ input unpaid_months: number(2) 0.. "How many months of unpaid personal leave will follow?"
%@ input return_notice_days: int 0.. "To come back early, how many days' notice has the employee given the leave team?"
%@ input early_return_approved: bool "Has the manager agreed to an early return?"

%@ output granted: bool "The leave is granted."
%@ output eligible: bool "The employee may apply for this leave."
%@ output reasons: set(hours, rank, performance, discipline, other_leave, overlap, too_short, too_long,
%@     yearly_limit, channel, notice, assessment, documents, closed_period, declined) "Why it is not granted."
%@ output use_time_off: bool "The absence should come out of personal time, vacation or statutory leave."
%@ output pay_pct: int 0..100 "Pay during the leave, in percent of statutory pay."
%@ output terms: set(salary_review, salary_change_deferred, bonus_deferred, vesting_paused, awards_cancelled,
%@     insured, insurance_ends, conversion_possible, return_not_guaranteed) "What comes with the leave."
%@ output may_return_early: bool "The employee may come back before the agreed day."

% How explanations word the steps in between
%@ helper qualified "the employee is qualified to apply"
%@ helper senior "the employee is senior"
%@ helper notice_waived "the usual notice is waived"
%@ helper waiver_barred "the waiver is barred"

% Who may apply

%@ rule hours "The scheme is for full-time staff with a working week of at least 20 hours."
%@   source "Eligibility"
reasons(hours) :- not full_time.
reasons(hours) :- weekly_hours(H), H < 20.

%@ rule performance "It is closed to anyone who is working through an improvement plan."
%@   source "Eligibility"
reasons(performance) :- improvement_plan.

%@ rule discipline "It is closed to anyone with a disciplinary penalty still in force."
%@   source "Eligibility"
reasons(discipline) :- disciplinary_penalty.

%@ rule rank "It is kept for those of high rank or long service."
%@   source "Requirements"
reasons(rank) :- not qualified.

%@ rule executives "From level 10 up, rank alone is enough."
%@   source "Requirements"
qualified :- level(L), L >= 10.

%@ rule long_service "Otherwise it takes senior service of over 10 years."
%@   source "Requirements"
qualified :- senior, senior_years(Y), Y > 10.

%@ assume still_senior "Senior service counts only for someone who is still at level 6 or above."
senior :- level(L), L >= 6.

%@ rule last_resort "Every other kind of leave has to be used up first."
%@   source "Overview"
reasons(other_leave) :- other_leave_left.

%@ assume all_conditions "An employee who meets all of these conditions together may apply."
eligible :- not reasons(hours), not reasons(performance), not reasons(discipline), not reasons(rank),
    not reasons(other_leave).

% How long

%@ rule no_overlap "This leave never runs alongside another."
%@   source "Overview"
reasons(overlap) :- overlaps_other_leave.

%@ rule shortest "An absence of under a week comes out of ordinary time off instead."
%@   source "Duration"
reasons(too_short) :- days(D), D < 7.
use_time_off :- days(D), D < 7.

%@ assume longest "One stretch lasts 84 days at most."
%@   context "The document gives this limit for PTAU, a name that it never explains. It is taken to mean this leave."
%@   source "Duration"
reasons(too_long) :- days(D), D > 84.

%@ rule yearly_limit "No span of 12 months may hold more than 12 weeks of this leave."
%@   source "Duration"
reasons(yearly_limit) :- days_in_12_months(D), D > 12 * 7.
reasons(yearly_limit) :- days(D), D > 12 * 7.

% How to ask: a default on notice, an exception for emergencies, and an exception to that

%@ rule channel "A request counts once it has reached the leave team by way of MyHR."
%@   source "Application"
reasons(channel) :- not sent_through_myhr.

%@ rule notice "As a rule, the request comes 14 days or more ahead."
%@   source "Application"
reasons(notice) :- notice_days(N), N < 14, not notice_waived.

%@ rule urgent "In an emergency, shorter notice will do."
%@   source "Application"
notice_waived :- emergency, not waiver_barred.

%@ rule unproven "That does not go for an emergency with no reasonable evidence behind it."
%@   source "Application"
waiver_barred :- not emergency_evidence.

%@ rule assessment "An emergency request goes before a leader at level 6 or above, or the skip-level leader."
%@   source "Eligibility"
reasons(assessment) :- emergency, not assessed_by(senior_leader), not assessed_by(skip_level_leader).

%@ assume documents "While proof that the company has asked for is outstanding, the leave is not granted."
%@   context "The document lets the company ask for proof, and does not say what follows if none comes."
%@   source "Application"
reasons(documents) :- documents(outstanding).

%@ assume closed_period "In a period that the business has closed, no leave is granted, even in an emergency."
%@   context "The document's wording could also mean that the company is merely free to refuse."
%@   source "Eligibility"
reasons(closed_period) :- closed_period.

%@ rule discretion "The company is free to say no, so each request needs its agreement."
%@   source "Eligibility; Application"
reasons(declined) :- not company_agrees.

%@ assume closed_world "With no reason against it, the leave is granted."
granted :- not reasons(_).

% Pay and benefits

%@ rule pay "The leave is on half of statutory pay."
%@   source "Payment and Benefits"
pay_pct(50) :- granted.

%@ rule salary_review "The employee stays in the salary review, and any new salary starts when they are back."
%@   source "Payment and Benefits"
terms(salary_review; salary_change_deferred) :- granted.

%@ rule bonus "Instalments of a sign-on bonus are held until the employee is back."
%@   source "Payment and Benefits"
terms(bonus_deferred) :- granted.

%@ rule vesting "Stock awards stop vesting as soon as the leave begins."
%@   source "Payment and Benefits"
terms(vesting_paused) :- granted.

%@ rule awards "They are lost after more than 3 months of unpaid personal leave."
%@   source "Payment and Benefits"
terms(awards_cancelled) :- granted, unpaid_months(M), M > 3.

%@ rule insurance "Whatever health, dental, life and accident cover the employee has runs on for up to 90 days away."
%@   source "Payment and Benefits"
terms(insured) :- granted.
terms(insurance_ends) :- granted, days_away(D), D > 90.

%@ rule conversion "After that, it may be possible to keep life and accident cover for a year at the employee's own cost."
%@   source "Payment and Benefits"
terms(conversion_possible) :- terms(insurance_ends).

% Coming back

%@ rule reinstatement "The same job or a similar one is usually waiting, but that is no promise."
%@   source "Return to Work"
terms(return_not_guaranteed) :- granted.

%@ rule early_return "Coming back ahead of the agreed day takes 14 days' notice to the leave team."
%@   source "Return to Work"
may_return_early :- granted, return_notice_days(N), N >= 14.

%@ rule sudden_return "On less notice, it is up to the manager."
%@   source "Return to Work"
may_return_early :- granted, return_notice_days(N), N < 14, early_return_approved.
