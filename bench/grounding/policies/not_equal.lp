same :- origin(A), target(A).
ok :- not same.
