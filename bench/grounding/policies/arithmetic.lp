ok :- debt(D), income(I), D * 100 <= I * 43.
