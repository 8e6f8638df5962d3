n(1..1000).
ok :- n(A), n(B), n(C), n(D), A + B + C + D < 0.
