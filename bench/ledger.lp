%@ policy ledger "A long expense report"

%@ input budget: int 0..
%@ input lines: table(kind: enum(meal, taxi, hotel), amount: int 0..100000, receipt: bool)
%@ output total: int
%@ output approved: bool

%@ rule total
total(T) :- T = #sum { A,R : lines(R,_,A,_) }.

%@ rule budget
refused :- total(T), budget(B), T > B.

%@ rule receipts
refused :- lines(_,K,A,false), K != taxi, A > 2500.

%@ assume closed_world
approved :- not refused.
