ok :- origin(A), target(B), A != B.
