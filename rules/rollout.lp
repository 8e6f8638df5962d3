%@ policy rollout "Release rollout (invented)"

%@ input horizon: int 0..60 "Within how many steps must the rollout end?"
%@ input capacity: int 1..100 "How many engineers can watch deployments in one step?"
%@ input services: table(name: string, engineers: int 1..100, soak: int 0..10, risky: bool)
%@   "Which services are to be deployed?"
%@   context "`soak` is the number of steps to wait before anything that depends on the service."
%@ input depends: table(service: string, needs: string) "Which service must wait for which?"
%@ input freezes: table(first: int 1..60, last: int 1..60, total: bool) "Which steps are frozen?"
%@   context "A total freeze stops everything; any other stops only risky services."

%@ output deploy: table(step: int, service: string) "Which service is deployed in which step."
%@ output staggered: bool "No two risky services are deployed in the same step."

%@ domain names "No two services have the same name."
:- services(Row,S,_,_,_), services(Other,S,_,_,_), Row < Other.

%@ rule once "Every service is deployed once, within the horizon."
step(1..Last) :- horizon(Last).
1 { deploy(T,S) : step(T) } 1 :- services(_,S,_,_,_).

%@ rule order "A service waits until each one that it depends on is deployed and has soaked."
ready(T+Soak+1,S) :- deploy(T,S), services(_,S,_,Soak,_).
ready(T+1,S) :- ready(T,S), step(T).
:- deploy(T,S), depends(_,S,Other), not ready(T,Other).

%@ rule capacity "The deployments of one step need no more engineers than there are."
:- step(T), capacity(Most), #sum { E,S : deploy(T,S), services(_,S,E,_,_) } > Most.

%@ rule total_freeze "Nothing is deployed in a total freeze."
:- deploy(T,_), freezes(_,First,Last,true), First <= T, T <= Last.

%@ rule partial_freeze "No risky service is deployed in any other freeze."
:- deploy(T,S), services(_,S,_,_,true), freezes(_,First,Last,false), First <= T, T <= Last.

%@ rule stagger "It is better that risky services do not share a step."
crowded(T) :- step(T), #count { S : deploy(T,S), services(_,S,_,_,true) } > 1.
:~ crowded(T). [1,T]

%@ rule staggered "A rollout is staggered if they never do."
staggered :- not crowded(_).
