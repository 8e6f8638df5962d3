%@ policy pigeons
%@ input crowded: bool "Is there one pigeon too many?"
%@ output housed: bool "Every pigeon has a hole."

% With one too many, proving that they do not fit takes a solver far longer than any test runs.
hole(1..14).
pigeon(1..15) :- crowded.
{ sits(P, H) : hole(H) } 1 :- pigeon(P).
:- sits(P, H), sits(Q, H), P < Q.
seated(P) :- sits(P, _).
stray :- pigeon(P), not seated(P).
housed :- not stray.
