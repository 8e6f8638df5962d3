%@ input cost: int 0.. "What does the trip cost?"
%@ input urgent: bool "Is it urgent?"
%@ output approved: bool "The trip is approved."

%@ assume small "A trip of up to 100 needs no approval."
approved :- cost(C), C <= 100.

%@ rule urgent "An urgent trip is approved."
approved :- urgent.
