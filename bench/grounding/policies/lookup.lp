fee(P) :- origin(A), price(A,P).
ok :- fee(P), P < 50.
