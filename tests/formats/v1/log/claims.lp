%@ policy claims
%@ input member: bool "Is the claimant a member?"
%@ input age: int 0..120 "How old is the claimant?"
%@ input extras: set(dental, optical) "Which extras are covered?"
%@ input bills: table(kind: enum(dental, optical), amount: int 0..) "What are the bills?"
%@ output paid: bool
%@ rule members "Only adult members can claim."
refused :- not member.
refused :- age(A), A < 18.
%@ rule cover "Each bill is covered, and at most 500."
refused :- bills(_, K, _), not extras(K).
refused :- bills(_, _, A), A > 500.
%@ assume otherwise
paid :- not refused.
