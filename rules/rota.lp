%@ policy rota "Ward rota (invented)"

%@ input days: int 1..62 "How many days does the rota cover? Day 1 is a Monday."
%@ input staff: table(senior: bool, nights: bool, most_shifts: int 0..62) "Who is on the staff?"
%@   context "Row 1 is nurse_1, and so on. `nights` says whether they may work nights."
%@ input cover: table(shift: enum(early, late, night), nurses: int 0..12, seniors: int 0..12)
%@   "How many nurses does each shift need every day, and how many of them must be senior?"
%@ input leave: table(nurse: int 1..12, first: int 1..62, last: int 1..62) "Who is on leave, on which days?"
%@ input wishes: table(nurse: int 1..12, day: int 1..62, weight: int 1..9)
%@   "Who would like which day off, and how much?"

%@ output duty: table(day: int, shift: enum(early, late, night),
%@   nurse: enum(nurse_1, nurse_2, nurse_3, nurse_4, nurse_5, nurse_6, nurse_7, nurse_8, nurse_9, nurse_10,
%@               nurse_11, nurse_12)) "Who works which shift."
%@ output wishes_met: bool "Everybody has the days off that they asked for."

label(1,nurse_1). label(2,nurse_2). label(3,nurse_3). label(4,nurse_4).    label(5,nurse_5).    label(6,nurse_6).
label(7,nurse_7). label(8,nurse_8). label(9,nurse_9). label(10,nurse_10). label(11,nurse_11). label(12,nurse_12).
too_soon(late,early). too_soon(night,early). too_soon(night,late).

%@ domain twelve "The ward has at most twelve nurses."
:- staff(N,_,_,_), N > 12.

%@ rule shifts "A nurse works at most one shift a day, and only a shift that needs cover."
day(1..Last) :- days(Last).
{ works(N,D,S) : cover(_,S,_,_) } 1 :- staff(N,_,_,_), day(D).
on(N,D) :- works(N,D,_).
duty(D,S,Name) :- works(N,D,S), label(N,Name).

%@ rule cover "Every shift has exactly the nurses that it needs."
:- cover(_,S,Needed,_), day(D), not Needed { works(N,D,S) } Needed.

%@ rule skills "Every shift has the senior nurses that it needs."
:- cover(_,S,_,Needed), day(D), #count { N : works(N,D,S), staff(N,true,_,_) } < Needed.

%@ rule nights "Only those who may work nights do."
:- works(N,_,night), staff(N,_,false,_).

%@ rule rest "Nobody starts earlier than they did the day before."
:- works(N,D,S), works(N,D+1,Next), too_soon(S,Next).

%@ rule day_off "Nobody works six days running."
:- on(N,D), on(N,D+1), on(N,D+2), on(N,D+3), on(N,D+4), on(N,D+5).

%@ rule hours "Nobody works more shifts than they are employed for."
:- staff(N,_,_,Most), #count { D : on(N,D) } > Most.

%@ rule leave "Nobody works while on leave."
:- leave(_,N,First,Last), on(N,D), First <= D, D <= Last.

%@ rule fairness "First, nights are shared: whoever works the most of them works as few as can be."
:~ day(K), staff(N,_,_,_), #count { D : works(N,D,night) } >= K. [1@2,K]

%@ rule wishes "Then wishes for days off are met, the weightier ones first."
refused(Row,Weight) :- wishes(Row,N,D,Weight), on(N,D).
:~ refused(Row,Weight). [Weight@1,Row]

%@ rule all_wishes "The wishes are met if none is refused."
wishes_met :- not refused(_,_).

%@ helper label(row, name) "nurse {row} is listed as {name}"
%@ helper too_soon(first, next) "the {first} shift leaves too little rest before the next day's {next} shift"
%@ helper day(day) "the rota covers day {day}"
%@ helper works(nurse, day, shift) "nurse {nurse} works the {shift} shift on day {day}"
%@ helper on(nurse, day) "nurse {nurse} is on duty on day {day}"
%@ helper refused(row, weight) "wish {row}, of weight {weight}, is refused"
