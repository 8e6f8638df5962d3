p(a).
p(f(X,X)) :- p(X).
ok :- p(a).
