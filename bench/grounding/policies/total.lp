total(T) :- T = #sum { A,R : lines(R,_,A,true) }.
ok :- total(T), budget(B), T <= B.
