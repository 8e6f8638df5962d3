%@ policy refunds "Refunds"
%@   timezone "Europe/Berlin"
#include "rates.lp".

%@ input price: decimal(2) 0.. "What was paid?"
%@ input tier: enum(gold, basic) "Which tier is the customer in?"
%@ input bought: date "When was it bought?"
%@ input asked: datetime "When was the refund asked for?"
%@ input opened: bool "Was it opened?"
%@ input code: string "Which voucher was used?"
%@ input faults: set(scratch, dent) "What is wrong with it?"
%@ input repairs: table(cost: decimal(2) 0.., ours: bool) "Which repairs were made?"
%@ output granted: bool "The refund is granted."
%@ output refund: decimal(2) "What is paid back."
%@ output deadline: date "The last day to ask."

%@ rule window "A refund is asked for within one month."
deadline(@add_months(D, 1)) :- bought(D).
refused :- deadline(D), asked(T), T / 86400 > D.

%@ rule opened "Opened goods over 100 come back only with a dent."
refused :- opened, price(P), P > 100 * 100, not faults(dent).

%@ rule voucher "The voucher FINAL rules out a refund."
refused :- code("FINAL").

%@ rule amount "We pay back the price, the tier's bonus, and the repairs that were our fault."
refund(P + P * B / 100 + S) :- granted, price(P), tier(T), rate(T, B), S = #sum { C, R : repairs(R, C, true) }.

%@ assume closed_world "What is not refused is granted."
granted :- not refused.
