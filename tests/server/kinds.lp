%@ policy kinds "Every <b>kind</b> of input"
%@ input member: bool "Is it a <img src=x onerror=alert(1)> member?"
%@ input count: int 0.. "How many?"
%@ input price: money(EUR) 0.. "At what price?"
%@ input day: date "On what day?"
%@ input moment: datetime "At what time?"
%@ input tier: enum(gold, silver) "Which tier?"
%@ input code: string "Under what code?"
%@ input extras: set(wifi, meal) "Which extras?"
%@ input items: table(kind: enum(meal, taxi), amount: int 0..500, paid: bool) "Which items?"
%@ output allowed: bool "It is allowed."
%@ output doubled: int "Twice the count."

%@ rule extras "No <script>alert(1)</script> meal."
refused :- extras(meal).
%@ rule items "No item over 100."
refused :- items(_, _, A, _), A > 100.
%@ assume rest "The rest is allowed."
allowed :- not refused.
%@ rule doubled
doubled(2 * N) :- count(N).
