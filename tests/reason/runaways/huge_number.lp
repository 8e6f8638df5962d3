p(2).
p(X*X) :- p(X).
ok :- p(2).
