% Four discs go from peg a to peg c. Disc 1 is the smallest.
peg(a;b;c). disc(1..4). time(1..horizon).
on(D,a,0) :- disc(D).

1 { move(D,P,T) : disc(D), peg(P) } 1 :- time(T).
moved(D,T) :- move(D,_,T).
on(D,P,T) :- move(D,P,T).
on(D,P,T) :- on(D,P,T-1), time(T), not moved(D,T).

% A disc can neither leave nor join a peg that holds a smaller one.
blocked(D,P,T) :- on(Smaller,P,T-1), disc(D), Smaller < D, time(T).
:- moved(D,T), on(D,P,T-1), blocked(D,P,T).
:- move(D,P,T), blocked(D,P,T).
:- move(D,P,T), on(D,P,T-1).

:- disc(D), not on(D,c,horizon).
#show move/3.
