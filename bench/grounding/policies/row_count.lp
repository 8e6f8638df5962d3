ok :- #count { R : lines(R,_,_,true) } <= 1.
