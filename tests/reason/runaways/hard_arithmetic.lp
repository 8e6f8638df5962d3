% Fourteen numbers cannot all be this far apart, but Z3 has to try every order.
%@ input x0: int 0..1000000
%@ input x1: int 0..1000000
%@ input x2: int 0..1000000
%@ input x3: int 0..1000000
%@ input x4: int 0..1000000
%@ input x5: int 0..1000000
%@ input x6: int 0..1000000
%@ input x7: int 0..1000000
%@ input x8: int 0..1000000
%@ input x9: int 0..1000000
%@ input x10: int 0..1000000
%@ input x11: int 0..1000000
%@ input x12: int 0..1000000
%@ input x13: int 0..1000000
%@ output ok: bool
at(0,X) :- x0(X).
at(1,X) :- x1(X).
at(2,X) :- x2(X).
at(3,X) :- x3(X).
at(4,X) :- x4(X).
at(5,X) :- x5(X).
at(6,X) :- x6(X).
at(7,X) :- x7(X).
at(8,X) :- x8(X).
at(9,X) :- x9(X).
at(10,X) :- x10(X).
at(11,X) :- x11(X).
at(12,X) :- x12(X).
at(13,X) :- x13(X).
close :- at(I,X), at(J,Y), I < J, |X - Y| < 80000.
ok :- not close.
