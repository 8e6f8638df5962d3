%@ policy expense "Expense claims"
%@   source "Company Expense Approval Policy (aws-samples, MIT-0)"

%@ input role: enum(full_time, intern, contractor, other) "On what terms does the claimant work here?"
%@ input cosigned: bool "Has the claimant's manager co-signed the claim?"
%@   context "Co-signing lets an intern hand a claim in. It is not the same as approving it."
%@ input amount: money(USD) 0.. "How much is claimed, in dollars?"
%@   context "Claim meals one day at a time, as that day's total."
%@ input trip: enum(none, domestic, international) "On what kind of trip, if any, was the money spent?"
%@ input meal: bool "Is the claim for meals?"
%@ input itemized_receipt: bool "Is there a receipt that lists each item?"
%@ input justification: bool "Has the claimant explained the spending in writing?"
%@ input manager_approved: bool "Has the manager approved the claim?"
%@ input finance_approved: bool "Has the finance department approved the claim?"

%@ output reimbursed: bool "The claim is paid."
%@ output reasons: set(claimant, manager, finance, receipt, justification) "What stands in the way."
%@ output may_submit: bool "The claimant may hand in claims."
%@ output automatic: bool "The claim needs nobody's approval."
%@ output approvers: set(manager, finance) "Whose approval the claim needs."
%@ output meal_allowance: money(USD) "The day's allowance for meals; no value without a trip."
%@ output paid_pct: int 0..100 "The share of the claim that is paid, in percent."
%@ output paid_within: int "The most business days that payment takes."

% How explanations word the steps in between
%@ helper always_reviewed "the claim is reviewed whatever its amount"
%@ helper over_allowance "the meals cost more than is allowed"

% Who may claim

%@ rule staff "Anyone on the full-time staff can hand in a claim."
%@   source "Submission Eligibility"
may_submit :- role(full_time).

%@ rule interns "An intern's claim is taken when the manager has signed it too, and not otherwise."
%@   source "Submission Eligibility"
may_submit :- role(intern), cosigned.

%@ rule contractors "No claim is taken from a contractor."
%@   source "Submission Eligibility"
reasons(claimant) :- role(contractor).

%@ assume nobody_else "Whoever is not given the right to claim, such as a part-timer, does not have it."
reasons(claimant) :- not may_submit, not role(contractor).

% Who approves

%@ rule small_claims "Up to $100, a claim goes through without anyone's approval."
%@   source "Approval Thresholds"
automatic :- amount(A), A <= 100, not always_reviewed.

%@ rule manager "Above $100, the manager has to agree."
%@   source "Approval Thresholds"
approvers(manager) :- amount(A), A > 100.

%@ rule finance "Above $5,000, finance has to agree as well."
%@   source "Approval Thresholds"
approvers(finance) :- amount(A), A > 5000.

%@ rule abroad "Money spent on a trip abroad goes before finance, however little it is."
%@   source "Travel Expenses"
always_reviewed :- trip(international).
approvers(finance) :- trip(international).

%@ rule approvals "A claim waits for each approval that it needs."
%@   source "Approval Thresholds"
reasons(manager) :- approvers(manager), not manager_approved.
reasons(finance) :- approvers(finance), not finance_approved.

% Paperwork

%@ rule receipt "Above $25, a claim has to come with a receipt that lists each item."
%@   source "Receipt Requirements"
reasons(receipt) :- amount(A), A > 25, not itemized_receipt.

%@ rule meals_at_home "On a domestic trip, $75 a day is allowed for meals."
%@   source "Meal Allowances"
meal_allowance(75) :- trip(domestic).
over_allowance :- meal, trip(domestic), amount(A), A > 75.

%@ rule meals_abroad "On a trip abroad, $100 a day is allowed for meals."
%@   source "Meal Allowances"
meal_allowance(100) :- trip(international).
over_allowance :- meal, trip(international), amount(A), A > 100.

%@ rule costly_meals "Whoever spends more on meals than is allowed has to explain why in writing."
%@   source "Meal Allowances"
reasons(justification) :- over_allowance, not justification.

% Payment

%@ assume closed_world "A claim is paid when nothing above stands in its way. Missing paperwork holds up even an automatic one."
%@   context "The document sets no allowance for meals outside a trip, so they need no explanation."
reimbursed :- not reasons(_).

%@ rule travel_in_full "What is approved for a trip, at home or abroad, is paid in full."
%@   source "Travel Expenses"
paid_pct(100) :- reimbursed, not trip(none).

%@ assume others_in_full "Other claims are paid in full too."
paid_pct(100) :- reimbursed, trip(none).

%@ rule quick_payment "Below $1,000, the money for an approved claim arrives in 5 business days at most."
%@   source "Reimbursement Timing"
paid_within(5) :- reimbursed, not automatic, amount(A), A < 1000.

%@ rule slow_payment "From $1,000 up, it can take 15."
%@   source "Reimbursement Timing"
paid_within(15) :- reimbursed, amount(A), A >= 1000.

%@ assume automatic_payment "An automatic claim is paid as quickly as an approved one."
paid_within(5) :- reimbursed, automatic.
