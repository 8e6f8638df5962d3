% Programs whose meaning is easy to get wrong, one to a paragraph.

p(1;2;3). q(X;X+10) :- p(X), X < 3. r(1,2;3,4). s((1;2),(a;b)).

p(1..3,1..2). q(X) :- X = 3..1. r(X) :- p(X,_), X = (1;3). s((1..2)*(1..2)).

{ p(1..3) }. some :- p(1..3). gap :- not p(1..3). :- not p(1).

1 { p(1..3) } 1. 1 { q(a;b) } 1. two :- 2 { p(1..3); q(a;b) }.

p(1..2); q. r(1;2); s.

p(X) : X = 1..3. q(1..2) : p(1). s :- q(1), q(2).

{ a(1..2) }. all :- a(X) : X = 1..2. each :- a(1..2) : #true. when :- b : a(1..2). { b }.

{ a(1;2) }. x :- a(1;2) : #true. y :- #false : a(1;2). z :- not a(1;2).

t(f(g(1),"x")). t((1,2)). t((1,)). t(()). t((3)). u(X) :- t(f(g(X),_)). v(X) :- t((X,)). w(Y,X) :- t((X,Y)).

t(f(1,2)). t(f(3)). a :- not t(f(_,_)). b :- not t(g(_)). c :- not t(f(_,3)). d :- not not t(f(_)).

e(1,2). e(2,3). n(1..3). sink(X) :- n(X), not e(X,_). source(X) :- n(X), not e(_,X). none :- not e(_,_).

n(1..5). a(X) :- n(X), 1 < X < 4. b(X) :- n(X), not 1 < X < 4. c(X,Y) :- n(X), n(Y), 1 < X < Y <= 3 != X.

a(X) :- 1 <= X <= 3. b(X,Y) :- 0 < X < Y < 4. c(X) :- X = Y + 1, Y = 2. d(X) :- 5 = X + 2.

p(1..6). a(X) :- p(X+1). b(X) :- p(2*X). c(X) :- p(-X). d(X) :- p(7-2*X). e(X) :- p(3*(X-1)).

p(a). p(-b). p(1). p(f(1)). p(-f(2)). q(X) :- p(-X). r(X) :- p(X+1). s(X) :- p(-f(X)).

p(1,2). p(2,2). p(3,4). same(X) :- p(X,X). next(X) :- p(X,X+1). back(X) :- p(X-1,X).

v(1;-1;a;-a;b;"a";"B";"";f(1);-f(1);f(a);g(0);f(1,1);(1,2);(0,);();#inf;#sup). less(X,Y) :- v(X), v(Y), X < Y.

v(z;f(a);a(b,c);"z";9). low(X) :- X = #min { Y : v(Y) }. high(X) :- X = #max { Y : v(Y) }.

{ p(1) }. low(X) :- X = #min { Y : p(Y) }. high(X) :- X = #max { Y : p(Y) }. empty :- #min { Y : p(Y) } = #sup.

{ p(#inf;#sup;1) }. a :- #max { X : p(X) } > #inf. b :- #min { X : p(X) } >= #sup. c :- #max { X : p(X) } = #inf.

p(2**3, 2**0, 0**0, (-2)**3, -2**2, 2**-1, 2**3**2, 1**-1, (-1)**-1).

p(5&3, 5?3, 5^3, ~5, -5&3, ~-1, 1?2&4, 1^3?4, 1+2&6, -1^5).

p(7/2, -7/2, 7/-2, -7/-2, 7\2, -7\2, 7\-2, -7\-2, |-3|, |2-5|*2, 1-2-3, 8/2/2, --3). q(|1;-2|).

p(0x1F, 0b101, 0o17). q("a\"b", "a\\b", "a\nb", "é"). r(a', _b, aB_1).

n(1..4). 3 <= #sum { X,a : p(X) : n(X) } <= 4.

#count { 1 : a; 1 : b; 2 : c } = 1.

n(1..3). #min { X : p(X) : n(X) } = 2. #max { X : q(X) : n(X) } < 2.

#sum+ { 0 : a; 1 : b; 2 : c } = 2. #sum { 1 : not d; 2 : e } >= 1.

{ a; b; c }. s(X) :- X = #sum { -2 : a; 1 : b; 1 : c }. t(X) :- X = #sum+ { 0 : a; 1,b : b; 1,c : c }.

{ a; b }. n(X) :- X = { a; b; not a; a : b }. m(X) :- #count { : a; : b } = X.

{ a; b }. odd :- #count { 1 : a; 2 : b } != 1. out :- not 1 < #sum { 1 : a; 2 : b } < 3. any :- #count { }.

{ a }. x :- #sum { 1 : a } < foo. y :- #count { 1 : a } > "s". z :- #sum { 1 : a } > #inf. w :- #min { b : a } <= c.

n(1..2). { p(1..2) }. k(X,N) :- n(X), N = #count { Y : p(Y), Y <= X }. big(N) :- N = #sum { Y : p(Y) } > 1.

{ p(1..3) }. half(N) :- 2*N = #sum { X : p(X) }. pair(A,B) :- (A,B) = #max { (X,-X) : p(X) }.

own(a,b,60). own(a,c,20). own(b,c,40). own(c,d,51). co(a;b;c;d).
ctl(X,Y) :- co(X), co(Y), X != Y, #sum { S : own(X,Y,S); S,Z : ctl(X,Z), own(Z,Y,S) } > 50.

a :- 1 { a; b }. b :- 1 { a; c }. { c }.

a :- #sum { 1 : a } >= 0. b :- #count { 1 : b } != 0.

p :- #sum { 1 : p; -1 : q } >= 0. p :- q. q :- p.

p :- #sum { 1,p : p; 1,q : q } != 1. p :- q. q :- p.

p :- #sum { 1 : not p } < 1. q :- not #sum { 1 : q } < 1. r :- not not 1 { r }.

a :- #min { 1 : a; 2 : b } <= 1. b :- #max { 1 : a; 2 : b } < 2. { a }.

p(1) :- #count { X : p(X) } != 1. p(2) :- p(1). p(1) :- p(2).

p(N) :- N = #count { X : p(X); a }, N < 3.

e(1,2). e(2,3). e(1,3). e(4,4). n(1..4). done(X) :- n(X), done(Y) : e(Y,X).

a :- b : a. b :- a.

a :- a : b. b :- b : a.

a :- b : c. c :- a. b :- c. { d }. c :- d.

{ c }. a :- not b : c. b :- not a : c. x :- #false : c. y :- not not y : c.

{ n(1..3) }. least(X) :- n(X), Y >= X : n(Y). next(X,Z) :- n(X), n(Z), X < Z, #false : n(Y), X < Y < Z.

{ n(1..3) }. p(X) : n(X).

{ c }. a : c; b : not c; d : c, not a.

a : b. b :- a. b; c.

p(2). p(1) : p(X).

q(2). q(1) : q(X); q(3).

#sum { 3..2 : r }. #count { 1..2 : s } = 2.

a; b. a :- b. b :- a.

a; b; c. a :- b. b :- c. c :- a. d; a.

n(1..3). e(1,2). e(2,3). e(1,3). c(X,r); c(X,g) :- n(X). bad :- e(X,Y), c(X,C), c(Y,C).
c(X,r) :- bad, n(X). c(X,g) :- bad, n(X). :- not bad.

{ x }. y; ny. sat :- x, y. sat :- x, ny. y :- sat. ny :- sat.

a | b. a, c :- b. d; not d. e; not not f. { f }.

{ a; b }. not a :- b.

{ a; b }. not not a :- b. 1 < 2 :- a. 2 < 1 :- a, not b.

{ a }. #false :- a. #true :- not a. b :- #true. c :- not #false. d :- #false.

a :- not not a. b :- not not c. c :- b.

{ p(1..2) }. -p(X) :- X = 1..2, not p(X). q(X) :- -p(X). -r :- not r. { r }.

{ a }. -a :- b. { b }.

a. -a.

a :- not b. b :- not c. c :- not a.

#const n = 3. #const m = n + 1. #const who = f(bob). p(1..n). q(m). r(who). n. s(f(n), n(1)).

#const lo = -1. p(-lo). q(X) :- X = lo..1.

p. p(1). p(1,2). q :- p, p(_), p(_,_).

{ p(1..2) }. q(X) :- p(X). -q(3). #show q/1. #show -q/1.

{ a; b }. #minimize { 1 : a }. #maximize { 2@1,x : b }. :~ a, b. [5@3]

1 { a; not b; c : b } 1. { b }.

{ a; a; a : b } = 1. { b }. 2 { c; c }  :- b.

n(1..3). { p(X) : n(X) } = N :- N = 1..1. X { q(Y) : n(Y) } X :- p(X).

{ a : b }. { b : a }. { c : not c }. { d : d }.

p(X) :- (X,Y) = (1,2), Y > X. q(X) :- f(X,2) = f(1,2). r :- (1,2) < (1,3). s(X) :- X = f(1..2;a).

q(1). p(X) :- q(X), X = 1..2, not X = 2, not not X = 1. r(X) :- not X != 3.

n(1..2). a(X) :- n(X), #count { X : n(X) } = 1. b :- #count { X : n(X) } = 2, #count { X : n(X), X > 1 } = 1.

n(1..3). s(T) :- T = #sum { 1..3 }. t(T) :- T = #sum { (1;2),X : n(X) }. u :- #count { X : n(X) } = (2;3).

e(1,2). e(2,3). e(3,1). { on(X,Y) } :- e(X,Y). path(X,Y) :- on(X,Y). path(X,Z) :- path(X,Y), on(Y,Z). loop :- path(X,X).

fib(0,0). fib(1,1). fib(N+1,A+B) :- fib(N,A), fib(N-1,B), N < 12.

nat(z). nat(s(X)) :- nat(X), not big(X). big(s(s(z))).

#defined ghost/1. a :- not ghost(1). b(X) :- ghost(X).
