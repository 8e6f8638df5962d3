% Drafted by a model. It means what the document means only once its owner has reviewed it.
%@ policy expenses "Expense claims"

%@ input receipts: table(kind: enum(meal, hotel_night), amount: money(EUR) 0..)
%@   "Which receipts are there, and for how many euros?"
%@ input spending_reasonable: bool "Was the spending reasonable?"
%@ input trip_ended: date "On which day did the trip end?"
%@ input handed_in: date "On which day was the claim handed in?"

%@ output claim_paid: bool "The claim is paid."
%@ output payable_eur: money(EUR) "What the receipts come to within their limits, in euros."

%@ rule up_to_limit "Each receipt is paid up to the limit for its kind:"
%@   source "Expense claims > What is paid, line 7"
payable(R, @min(A, L)) :- receipts_kind(R, K), receipts_amount(R, A), limit(K, L).
payable_eur(S) :- S = #sum { A,R : payable(R, A) }.
%@ helper payable(receipt, amount) "receipt {receipt} counts for {amount}"

%@ rule meal_limit "Each receipt is paid up to the limit for its kind: Kind: Meal; Limit: EUR 32.50"
%@   source "Expense claims > What is paid, line 7"
limit(meal, 32.50).

%@ rule hotel_limit "Each receipt is paid up to the limit for its kind: Kind: Hotel night; Limit: EUR 140"
%@   source "Expense claims > What is paid, line 7"
limit(hotel_night, 140).

%@ rule reasonable "A claim is paid only if the spending was reasonable."
%@   source "Expense claims > What is paid, line 13"
refused :- not spending_reasonable.

%@ rule deadline "A claim must be handed in within 30 days of the end of the trip."
%@   source "Expense claims > Deadlines, line 15"
refused :- trip_ended(E), handed_in(H), H > E + 30.

%@ assume closed_world "A claim that no rule refuses is paid."
claim_paid :- not refused.
