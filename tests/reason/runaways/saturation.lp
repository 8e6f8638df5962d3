% The pigeons again, but here it is the check for minimality that takes for ever.
pigeon(1..14).
hole(1..13).
in(P,H); out(P,H) :- pigeon(P), hole(H).
wrong :- in(P,H), in(Q,H), P < Q.
wrong :- pigeon(P), out(P,H) : hole(H).
in(P,H) :- wrong, pigeon(P), hole(H).
out(P,H) :- wrong, pigeon(P), hole(H).
:- not wrong.
ok.
