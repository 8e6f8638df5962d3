p(a).
p(f(X)) :- p(X).
ok :- p(a).
