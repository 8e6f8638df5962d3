day(1..N) :- days(N).
ok :- #count { D : day(D), D \ 7 = 0 } >= 1.
