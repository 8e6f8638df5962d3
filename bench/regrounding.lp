% cut(Name, (T, Next)): the rules compare this amount with T, and with nothing else below Next.
above(Name,T) :- cut(Name,(T,_)), value(Name,V), V > T.

% An unknown amount lies in one class between two cuts. Choosing the cuts that it is above, and not a
% value for each class, keeps the ground program linear in the number of rules.
{ above(Name,T) } :- cut(Name,(T,_)), not value(Name,_).
:- cut(Name,(T,Next)), above(Name,Next), not above(Name,T).

approved :- not refused.
