line(1..8).
1 { queen(R,C) : line(C) } 1 :- line(R).
:- queen(R,C), queen(S,C), R < S.
:- queen(R,C), queen(S,D), R < S, S - R = |C - D|.
#show queen/2.
