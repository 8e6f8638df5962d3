later(R) :- lines(R,_,_,true), lines(S,_,_,true), S < R.
ok :- not later(_).
