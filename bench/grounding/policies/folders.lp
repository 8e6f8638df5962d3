shared("item_0").
shared(I) :- inside(I, F), shared(F).
ok :- item(I), shared(I), cleared.
