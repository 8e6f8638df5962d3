%@ policy airline "What an airline's support agent may do"
%@   source "Airline Agent Policy (sierra-research/tau-bench, MIT)"
%@   timezone "Etc/GMT+5"
%@   context "The facts describe the reservation as the action would leave it. Those named old_ describe it beforehand."

%@ input action: enum(view, book, change_flights, change_bags, change_passengers, cancel, compensate)
%@   "What is the agent about to do?"
%@ input now: datetime "What time is it?"

%@ input customer: string "Under which id has the customer identified themselves?"
%@   section "What only the customer can say"
%@ input confirmed: bool "Has the customer seen the details of this very action, and agreed to it?"
%@ input insurance_offered: bool "Has the customer been offered insurance?"
%@ input reason: enum(not_given, change_of_plan, airline_cancelled, health, weather, other)
%@   "Why does the customer want to cancel?"
%@ input complaint: enum(none, cancellation, delay) "For what, if anything, has the customer asked to be compensated?"

%@ input holder: string "Whose reservation is it?"
%@   section "The reservation"
%@ input tier: enum(regular, silver, gold) "Which tier of membership does the holder have?"
%@ input standing: bool "Does the reservation still stand, uncancelled?"
%@ input booked_at: datetime "When was it booked?"
%@ input origin: string "At which airport does the trip start?"
%@ input destination: string "To which airport does it go?"
%@ input round_trip: bool "Does it return to where it started?"
%@ input cabin: enum(basic_economy, economy, business) "In which cabin is it?"
%@ input passengers: int 0..99 "How many passengers are on it?"
%@ input passengers_named: bool "Does each passenger have a first name, a last name and a birth date?"
%@ input insured: bool "Is the trip insured?"
%@ input bags: int 0..999 "How many checked bags are on it?"
%@ input paid_bags: int 0..999 "How many of those bags are charged for?"
%@ input flights: table(number: string, day: date, start: string, end: string,
%@     status: enum(available, on_time, delayed, flying, landed, cancelled, unlisted),
%@     minutes_late: int 0.., seats: int 0.., fare: money(USD) 0..) "Which flights make up the trip, in order?"
%@   context "Seats and fare are today's, in this cabin. For compensation, list the flights that were replaced too."
%@ input old_cabin: enum(basic_economy, economy, business) "In which cabin was it?"
%@ input old_passengers: int 0..99 "How many passengers were on it?"
%@ input old_insured: bool "Was the trip insured?"
%@ input old_bags: int 0..999 "How many checked bags were on it?"
%@ input old_paid_bags: int 0..999 "How many of those bags were charged for?"
%@ input old_flights: table(number: string, day: date, fare: money(USD) 0..)
%@   "Which flights were booked, and at what fare?"

%@ input payments: table(id: string, kind: enum(credit_card, gift_card, certificate, not_on_file),
%@     balance: money(USD) 0.., amount: money(USD) 0..) "How is it paid for?"
%@   context "A credit card has no balance, and only a booking states amounts."
%@   section "Money"
%@ input goodwill: money(USD) 0.. "What is the certificate to be worth, in dollars?"
%@ input rearranged: bool "Have the reservation's flights been changed or cancelled in this conversation?"
%@ input compensated: bool "Has a certificate been sent for it already?"

%@ output allowed: bool "The agent may go ahead."
%@ output broken: set(own_account, consent, consent_to_cancel, still_standing, party_size, names, on_sale, room,
%@     route, connections, too_few_paid, too_many_paid, offer_insurance, on_file, payment_mix, exact_total, funds,
%@     basic_is_fixed, keep_bags, no_late_insurance, same_party, one_card, card_for_bags, ask_why, unflown, grounds,
%@     on_request, who_is_compensated, really_cancelled, really_delayed, rearrange_first, goodwill_amount, only_once)
%@   "The rules that the action breaks."
%@ output free_bags: int "The bags that travel free, when booking or adding bags."
%@ output price: money(USD) "What the action costs the customer, in dollars. A refund is negative."

% How explanations word the steps in between
%@ helper included(cabin, bags) "each passenger's free bags in {cabin} number {bags}"
%@ helper bonus(tier, bags) "{tier} membership adds {bags} to each passenger's free bags"
%@ helper most(kind, count) "a booking takes at most {count} of the kind {kind}"
%@ helper rate(complaint, amount) "a complaint of a {complaint} earns ${amount} a passenger"
%@ helper kept(row, fare) "flight {row} stays at its old fare of {fare}"
%@ helper sold(row) "flight {row} is being sold"
%@ helper rerouted "the flights are being changed"
%@ helper routing "the route is being set"
%@ helper last_stop(airport) "the last flight lands at {airport}"
%@ helper arrives "the flights reach the trip's destination"
%@ helper charged_before(bags) "{bags} bags were charged for before"
%@ helper fares(amount) "each passenger's fares come to {amount}"
%@ helper single_card "the payment is on a single card"
%@ helper called_off "there is a flight that the airline has called off"
%@ helper cancellable "the booking is open to cancellation"
%@ helper held_up "there is a delayed flight"

% The figures that `allowance`, `payment_mix` and `goodwill_amount` use
included(basic_economy, 0; economy, 1; business, 2).
bonus(regular, 0; silver, 1; gold, 2).
most(gift_card, 3; credit_card, 1; certificate, 1).
rate(cancellation, 100; delay, 50).

% Every action

%@ rule own_account "The customer says who they are before anything is done, and it is done on their own account."
%@   source "Book flight, item 1; Modify flight, item 1; Cancel flight, item 1"
broken(own_account) :- customer(C), holder(H), C != H.

%@ rule consent "Nothing is booked or changed until the customer has seen the details and agreed."
%@   source "Opening list, item 1"
broken(consent) :- action(book; change_flights; change_bags; change_passengers), not confirmed.

%@ assume consent_to_cancel "The same goes for cancelling."
broken(consent_to_cancel) :- action(cancel), not confirmed.

%@ assume still_standing "Once cancelled, a reservation can be neither changed nor cancelled again."
broken(still_standing) :- action(change_flights; change_bags; change_passengers; cancel), not standing.

% Passengers

%@ rule party_size "A booking is for one to five people."
%@   source "Book flight, item 2"
broken(party_size) :- action(book), passengers(N), N > 5.
broken(party_size) :- action(book), passengers(0).

%@ rule names "Everyone who flies is listed by full name and birth date."
%@   source "Book flight, item 2"
broken(names) :- action(book), not passengers_named.
broken(names) :- action(change_passengers), not passengers_named.

%@ rule same_party "Who flies can change; how many cannot."
%@   source "Modify flight, item 5"
broken(same_party) :- action(change_passengers), passengers(N), old_passengers(Old), N != Old.

% Flights

%@ rule kept_fares "A flight that stays, in the same cabin, stays at its old fare. Any other is sold at today's."
%@   source "Modify flight, items 2 and 3"
kept(R, Fare) :- action(change_flights), cabin(C), old_cabin(C),
    flights_number(R, F), flights_day(R, D), old_flights(_, F, D, Fare).
sold(R) :- action(book; change_flights), flights_row(R), not kept(R, _).

%@ rule on_sale "Only a flight that is listed as available can be sold."
%@   source "Domain Basic, item 3"
broken(on_sale) :- sold(R), flights_status(R, Status), Status != available.

%@ assume room "It needs a seat for each passenger."
broken(room) :- sold(R), flights_status(R, available), flights_seats(R, Seats), passengers(N), Seats < N.

%@ assume rerouting "To add, drop, swap or reorder flights is to change the flights. To move the same ones to another cabin is not."
rerouted :- action(change_flights), flights_number(R, F), flights_day(R, D), not old_flights(R, F, D, _).
rerouted :- action(change_flights), old_flights_row(R), not flights_row(R).
routing :- rerouted.
routing :- action(book).

%@ rule basic_is_fixed "In basic economy the flights are fixed, though the cabin is not."
%@   source "Modify flight, items 2 and 3"
broken(basic_is_fixed) :- rerouted, old_cabin(basic_economy).

%@ rule route "The flights go from the trip's origin to its destination, and back if it is a round trip. No change alters those."
%@   source "Modify flight, item 2"
last_stop(A) :- routing, flights_end(R, A), not flights_row(R + 1).
arrives :- not round_trip, destination(A), last_stop(A).
arrives :- round_trip, destination(A), flights_end(_, A), origin(Home), last_stop(Home).
broken(route) :- routing, not arrives.
broken(route) :- routing, origin(Home), flights_start(1, A), A != Home.

%@ assume connections "Each flight leaves from where the one before it lands, and on no earlier day."
broken(connections) :- routing, flights_end(R, A), flights_start(R + 1, B), A != B.
broken(connections) :- routing, flights_day(R, D), flights_day(R + 1, E), E < D.

% Bags and insurance

%@ rule allowance "Each passenger's free bags: none in basic economy, one in economy and two in business. Silver adds one and gold two, up to three."
%@   source "Book flight, item 4"
free_bags(N * @min(I + B, 3)) :- action(book; change_bags), passengers(N), cabin(C),
    included(C, I), tier(T), bonus(T, B).

%@ rule too_few_paid "Every bag beyond the allowance is charged for."
%@   source "Book flight, item 4"
broken(too_few_paid) :- bags(B), free_bags(Free), paid_bags(Paid), Paid < B - Free.

%@ rule too_many_paid "No bag within the allowance is charged for."
%@   source "Book flight, item 4"
broken(too_many_paid) :- bags(B), free_bags(Free), paid_bags(Paid), charged_before(Before), Paid > Before, Paid > B - Free.
charged_before(0) :- action(book).
charged_before(Old) :- action(change_bags), old_paid_bags(Old).

%@ rule keep_bags "The number of bags never goes down."
%@   source "Modify flight, item 4"
broken(keep_bags) :- action(change_bags), bags(B), old_bags(Old), B < Old.

%@ rule offer_insurance "Whoever books is offered insurance."
%@   source "Book flight, item 5"
broken(offer_insurance) :- action(book), not insurance_offered.

%@ rule no_late_insurance "Insurance is bought with the booking or not at all."
%@   source "Modify flight, item 4"
broken(no_late_insurance) :- action(change_flights; change_bags; change_passengers), insured, not old_insured.

% Prices and payment

%@ rule prices "Each passenger pays the fares, less those paid before, and $30 if insured. A charged bag is $50."
%@   source "Book flight, items 4 and 5; Modify flight, item 3"
fares(S) :- action(book; change_flights), S = #sum {
    Fare, R : sold(R), flights_fare(R, Fare);
    Fare, R : kept(R, Fare);
    -Fare, R, old : action(change_flights), old_flights_fare(R, Fare) }.
price(N * S + B * 50) :- action(book), not insured, passengers(N), fares(S), paid_bags(B).
price(N * (S + 30) + B * 50) :- action(book), insured, passengers(N), fares(S), paid_bags(B).
price(N * S) :- action(change_flights), passengers(N), fares(S).
price(@max(B - Old, 0) * 50) :- action(change_bags), paid_bags(B), old_paid_bags(Old).

%@ rule on_file "Only what is saved on the customer's account can be used to pay."
%@   source "Book flight, item 3"
broken(on_file) :- action(book; change_flights; change_bags), payments_kind(_, not_on_file).

%@ rule payment_mix "A booking takes up to three gift cards, but no second credit card and no second certificate."
%@   source "Book flight, item 3"
% One card on two rows is one card, so the `keyless-sum` that lint finds here is meant.
broken(payment_mix) :- action(book), most(Kind, Most),
    #count { Id : payments_id(R, Id), payments_kind(R, Kind) } > Most.

%@ assume exact_total "A booking's payments add up to its price."
broken(exact_total) :- action(book), price(P), Paid = #sum { A, R : payments_amount(R, A) }, Paid != P.

%@ assume funds "A gift card or a certificate pays no more than is left on it."
broken(funds) :- action(book),
    payments_id(Row, Id), payments_kind(Row, (gift_card; certificate)), payments_balance(Row, Left),
    Drawn = #sum { A, R : payments_id(R, Id), payments_amount(R, A) }, Drawn > Left.
broken(funds) :- action(change_flights; change_bags),
    payments_kind(R, gift_card), payments_balance(R, Left), price(P), P > Left.

%@ rule one_card "A change of flights is settled on a single card, credit or gift."
%@   source "Modify flight, item 6"
single_card :- payments_kind(1, Kind), Kind != certificate, not payments_row(2).
broken(one_card) :- action(change_flights), not single_card.

%@ assume card_for_bags "So are added bags."
broken(card_for_bags) :- action(change_bags), not single_card.

% Cancelling

%@ rule ask_why "Before cancelling, the agent learns why."
%@   source "Cancel flight, item 1"
broken(ask_why) :- action(cancel), reason(not_given).

%@ rule unflown "Once any flight of the trip has taken off, cancelling is a matter for a person."
%@   source "Cancel flight, item 3"
broken(unflown) :- action(cancel), flights_status(_, (flying; landed)).

%@ rule first_day "For 24 hours after it is made, any booking can be undone."
%@   source "Cancel flight, item 2"
cancellable :- now(Now), booked_at(Then), Now - Then <= 24 * 3600.

%@ rule called_off "So can one with a flight that the airline has called off."
%@   source "Cancel flight, item 2"
called_off :- flights_status(_, cancelled).
cancellable :- called_off.

%@ rule business "So can one in business."
%@   source "Cancel flight, item 2"
cancellable :- cabin(business).

%@ rule covered "So can an insured one, for illness or weather."
%@   source "Cancel flight, item 2; Book flight, item 5"
cancellable :- insured, reason(health; weather).

%@ rule grounds "A booking is cancelled only in its first 24 hours, after the airline calls off a flight, in business, or under its insurance."
%@   source "Cancel flight, item 2"
broken(grounds) :- action(cancel), not cancellable.

% Compensation

%@ rule on_request "A certificate goes only to someone who has complained and asked for amends."
%@   source "Refund, item 3"
broken(on_request) :- action(compensate), complaint(none).

%@ rule who_is_compensated "It takes silver or gold membership, insurance, or a seat in business."
%@   source "Refund, items 1 to 3"
broken(who_is_compensated) :- action(compensate), tier(regular), not insured, not cabin(business).

%@ rule really_cancelled "The records must bear out a complaint of a cancellation."
%@   source "Refund, item 1"
broken(really_cancelled) :- action(compensate), complaint(cancellation), not called_off.

%@ assume lateness "A flight is delayed if it is listed so, or if it left late by any amount."
held_up :- flights_status(_, delayed).
held_up :- flights_minutes_late(_, Minutes), Minutes > 0.

%@ rule really_delayed "The records must bear out a complaint of a delay."
%@   source "Refund, item 2"
broken(really_delayed) :- action(compensate), complaint(delay), not held_up.

%@ rule rearrange_first "A delay earns a certificate only once the trip has been changed or cancelled."
%@   source "Refund, item 2"
broken(rearrange_first) :- action(compensate), complaint(delay), not rearranged.

%@ rule goodwill_amount "It is worth $100 a passenger for a cancellation, and $50 a passenger for a delay."
%@   source "Refund, items 1 and 2"
broken(goodwill_amount) :- action(compensate), complaint(C), rate(C, Each), passengers(N), goodwill(G), G != N * Each.

%@ assume only_once "A reservation earns one certificate."
broken(only_once) :- action(compensate), compensated.

%@ assume closed_world "An action that breaks no rule is allowed."
allowed :- not broken(_).
