n(1..1000).
ok :- #count { A,B,C : n(A), n(B), n(C) } > 3.
