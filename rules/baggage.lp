%@ policy baggage "Airline baggage fees"
%@   context "One passenger, one way, with one end of the trip in the United States, on a ticket issued from 20 February 2024. Taxes are left out, and no fee is refunded after an upgrade."
%@   source "Bag fees, in RuleArena (SkyRiver-2000, MIT)"

%@ input fare: money(USD) 0..100000 "What does the ticket cost, in dollars?"
%@ input cabin: enum(basic_economy, main_cabin, main_plus, premium_economy, business, first,
%@     flagship_business_plus, flagship_first) "Which cabin is the ticket for?"
%@ input region: enum(us, puerto_rico, virgin_islands, canada, mexico, cuba, haiti, caribbean, el_salvador,
%@     panama, central_america, guyana, suriname, colombia, ecuador, peru, south_america, europe, israel, qatar,
%@     india, china, japan, south_korea, hong_kong, australia, new_zealand) "Where is the other end of the trip?"
%@   context "Choose a country before a wider region. A trip that connects through Europe counts as europe."
%@ input direction: enum(from_us, to_us) "Does the trip leave the United States, or arrive there?"
%@ input status: set(gold, platinum, platinum_pro, executive_platinum, ruby, sapphire, emerald, gol_diamond)
%@     "Which frequent-flyer tiers does the passenger hold?"
%@   context "List those held at ticketing and those held at check-in: the best of them counts."
%@ input cardholder: bool "Does the passenger hold one of the airline's credit cards that include a bag?"
%@ input military: enum(none, personal_travel, on_orders) "Is the passenger on active US military service, with ID?"
%@   context "A dependant with ID who travels on orders counts as on_orders."
%@ input own_flights: bool "Does the airline itself both sell and fly every leg?"
%@ input bags: table(kind: enum(checked, carry_on, garment_bag, personal_item, care_item),
%@     length: int 1..200, width: int 1..200, height: int 1..200, weight: int 1..150)
%@     "Which bags is the passenger bringing?"
%@   context "Use inches and pounds, rounded up, with handles and wheels. A garment bag is a soft one for the cabin. A care item is a child's one diaper bag, a breast pump, a small soft cooler of breast milk, a child seat, a stroller, or a medical or mobility device."

%@ output accepted: bool "Every bag can travel."
%@ output refused: table(bag: int) "The bags that cannot, by row."
%@ output bag_fees: money(USD) "What the bags cost; no value if one is refused."
%@ output total: money(USD) "The ticket and the bags together; no value if a bag is refused."

% How explanations word the steps in between
%@ helper zone(region, zone) "the region {region} lies in the zone {zone}"
%@ helper cabin_box(kind, sides, inches) "a {kind} bag is too big with {sides} of its sides over {inches} inches"
%@ helper place_kind(kind) "a place in the hold can be {kind}"
%@ helper in_zone(zone) "the trip is priced for the zone {zone}"
%@ helper short_haul "the trip is domestic or for Canada"
%@ helper side(bag, side, inches) "the {side} of bag {bag} is {inches} inches"
%@ helper size(bag, inches) "the size of bag {bag} is {inches} inches"
%@ helper too_big(bag) "bag {bag} is too big for the cabin"
%@ helper wants(bag, room) "bag {bag} needs the cabin's {room} room"
%@ helper checked(bag) "bag {bag} is in the hold"
%@ helper taken(place) "place {place} is taken in the hold"
%@ helper price(place, fee) "place {place} in the hold costs ${fee}"
%@ helper route_allowance "the route is one that comes with a free place"
%@ helper earned(place) "place {place} is earned through the passenger's standing"
%@ helper free(place) "place {place} is free"
%@ helper generous "the higher limit is in force"
%@ helper excused(bag, kind) "bag {bag} is within the higher limit in a {kind} place"
%@ helper overweight(bag, kind, pounds) "bag {bag} is overweight for a {kind} place at {pounds} pounds"
%@ helper weight_fee(bag, kind, fee) "the weight of bag {bag} costs ${fee} in a {kind} place"
%@ helper lower_size_fee "the route is one with the lower fee for size"
%@ helper size_fee(bag, fee) "the size of bag {bag} costs ${fee}"
%@ helper surcharge(bag, kind, fee) "the surcharge on bag {bag} in a {kind} place is ${fee}"
%@ helper saving(bag, amount) "a free place saves ${amount} on bag {bag}"
%@ helper ahead(bag, other) "bag {bag} ranks ahead of bag {other}"
%@ helper travels_free(bag) "bag {bag} is in a free place"

% The price lists are in dollars. They group the regions into zones.
zone((us; puerto_rico; virgin_islands), domestic).
zone(canada, canada).
zone((mexico; caribbean; el_salvador; central_america; guyana; suriname), nearby).
zone(cuba, cuba).
zone(haiti, haiti).
zone((panama; colombia; ecuador; peru), near_south).
zone(south_america, far_south).
zone((europe; israel; qatar), atlantic).
zone((india; china; japan; south_korea; hong_kong), asia).
zone((australia; new_zealand), oceania).

% cabin_box(Kind, N, Inches): a bag of this kind is too big if N of its sides are longer than that.
cabin_box(carry_on,1,22). cabin_box(carry_on,2,14). cabin_box(carry_on,3,9).
cabin_box(personal_item,1,18). cabin_box(personal_item,2,14). cabin_box(personal_item,3,8).

place_kind(free; paid).

%@ rule zone "Prices depend on the zone in which the other end of the trip lies."
%@   source "Checked bags"
in_zone(Z) :- region(R), zone(R,Z).
short_haul :- in_zone(domestic; canada).

% What stays in the cabin

%@ rule cabin_size "Turned any way, a carry-on has to fit 22 x 14 x 9 inches, and a personal item 18 x 14 x 8."
%@   source "Carry-on bags"
side(B,length,X) :- bags_length(B,X).
side(B,width,X) :- bags_width(B,X).
side(B,height,X) :- bags_height(B,X).
too_big(B) :- bags_kind(B,K), cabin_box(K,N,Inches), #count { S : side(B,S,X), X > Inches } >= N.

%@ rule size "A bag's size is the sum of its three sides."
%@   source "Weight and Size"
size(B,L+W+H) :- bags_length(B,L), bags_width(B,W), bags_height(B,H).

%@ rule garment_size "A garment bag for the cabin has a size of 51 inches at most."
%@   source "Soft-sided garment bag"
too_big(B) :- bags_kind(B,garment_bag), size(B,S), S > 51.

%@ rule cabin_allowance "The cabin has room for one carry-on or garment bag and one personal item. Care items come on top."
%@   source "Carry-on bags"
wants(B,overhead) :- bags_kind(B,(carry_on; garment_bag)), not too_big(B).
wants(B,under_seat) :- bags_kind(B,personal_item), not too_big(B).

%@ assume first_listed "Where two bags want the same room, the one listed first gets it and the other is checked."
checked(B) :- wants(B,Room), wants(A,Room), A < B.

%@ rule hold "A bag goes in the hold if the passenger checks it, or if it is too big for the cabin."
%@   source "Carry-on items"
checked(B) :- bags_kind(B,checked).
checked(B) :- too_big(B).

% The price of the first, second and later places in the hold

%@ rule places "Each checked bag takes up one place."
%@   source "Checked bags"
taken(N) :- bags_row(N), #count { B : checked(B) } >= N.

%@ rule first_place "The first place costs $35 to $75, by zone."
%@   source "First Bag"
price(1,40) :- in_zone(domestic).
price(1,35) :- in_zone(canada; nearby; cuba; haiti).
price(1,45) :- in_zone(near_south).
price(1,60) :- in_zone(far_south).
price(1,75) :- in_zone(atlantic; asia; oceania).

%@ rule second_place "The second costs $45 to $150, by zone."
%@   source "Second Bag"
price(2,45) :- in_zone(domestic; canada; nearby).
price(2,65) :- in_zone(haiti).
price(2,150) :- in_zone(cuba).
price(2,100) :- in_zone(near_south; far_south; atlantic; asia; oceania).

%@ rule third_place "The third costs $150 at home and for Canada, and $200 elsewhere."
%@   source "Third Bag"
price(3,150) :- short_haul.
price(3,200) :- not short_haul.

%@ rule later_places "Each one after that costs $200."
%@   source "Fourth Bag +"
price(N,200) :- taken(N), N >= 4.

% Free places: free(N) says that the Nth place costs nothing

%@ rule long_haul "Outside Basic Economy, the first place is free on trips beyond the nearest zones, and to El Salvador."
%@   source "First Bag; Complimentary Bags"
route_allowance :- not short_haul, not in_zone(nearby).
route_allowance :- region(el_salvador), direction(from_us).
free(1) :- route_allowance, not cabin(basic_economy).

%@ rule main_plus "Main Plus has one free place more than the Main Cabin has on the same route."
%@   source "First Bag; Second Bag"
free(1) :- cabin(main_plus).
free(2) :- cabin(main_plus), route_allowance.

%@ rule from_cuba "Out of Cuba, everyone has two free places."
%@   source "First Bag; Second Bag"
free(1..2) :- region(cuba), direction(to_us).

%@ rule premium_cabins "Premium Economy, Business and First have two."
%@   source "Complimentary Bags"
free(1..2) :- cabin(premium_economy; business; first).

%@ rule first_abroad "First has a third, except at home and for Canada."
%@   source "Third Bag"
free(3) :- cabin(first), not short_haul.

%@ rule flagship "The two Flagship cabins have three."
%@   source "Complimentary Bags"
free(1..3) :- cabin(flagship_business_plus; flagship_first).

%@ rule card "A cardholder earns one free place on a domestic trip."
%@   source "Complimentary Bags"
earned(1) :- cardholder, in_zone(domestic).

%@ rule tiers "Gold, Ruby and GOL Diamond earn one; Platinum and Sapphire two; the tiers above them three."
%@   source "Complimentary Bags"
earned(1) :- status(gold; ruby; gol_diamond).
earned(1..2) :- status(platinum; sapphire).
earned(1..3) :- status(platinum_pro; executive_platinum; emerald).

%@ rule military "Military service earns three, or five when travelling on orders."
%@   source "Complimentary Bags"
earned(1..3) :- military(personal_travel).
earned(1..5) :- military(on_orders).

%@ assume own_flights_only "Earned places count on the airline's own flights alone, and allowances do not add up."
%@   context "The document leaves it to each partner whether to honour them."
%@   source "Complimentary Bags"
free(N) :- earned(N), own_flights.

% Surcharges. Each bag has two: one for a free place, and one for a paid place.

%@ rule weight_limit "A checked bag may weigh 50 pounds without a surcharge."
%@   source "Weight and Size"
overweight(B,P,W) :- checked(B), bags_weight(B,W), place_kind(P), W > 50, not excused(B,P).

%@ rule higher_limit "In a free place it may weigh 70, in Business or First, or for Australia and New Zealand."
%@   source "Weight and Size"
generous :- cabin(business; first; flagship_business_plus; flagship_first).
generous :- in_zone(oceania).
excused(B,free) :- generous, bags_weight(B,W), W <= 70.

%@ rule slightly_heavy "An overweight bag of up to 53 pounds costs $30 more."
%@   source "Overweight Bags"
weight_fee(B,P,30) :- overweight(B,P,W), W <= 53.

%@ rule heavy "From there up to 70 pounds it costs $100 more, or $200 for Cuba."
%@   source "Overweight Bags"
weight_fee(B,P,100) :- overweight(B,P,W), W > 53, W <= 70, not in_zone(cuba).
weight_fee(B,P,200) :- overweight(B,P,W), W > 53, W <= 70, in_zone(cuba).

%@ rule very_heavy "Above 70 pounds it costs $200 more, or $450 for Asia."
%@   source "Overweight Bags"
weight_fee(B,P,200) :- overweight(B,P,W), W > 70, not in_zone(asia).
weight_fee(B,P,450) :- overweight(B,P,W), W > 70, in_zone(asia).

%@ rule slightly_large "A size above 62 inches and up to 65 costs $30 more."
%@   source "Oversize Bags"
size_fee(B,30) :- checked(B), size(B,S), S > 62, S <= 65.

%@ rule large "A greater size costs $200 more, or $150 for Panama, most of South America, Europe, Israel and Qatar."
%@   source "Oversize Bags"
lower_size_fee :- in_zone(near_south; far_south; atlantic).
size_fee(B,150) :- checked(B), size(B,S), S > 65, lower_size_fee.
size_fee(B,200) :- checked(B), size(B,S), S > 65, not lower_size_fee.

%@ rule larger_surcharge "A bag that is both heavy and large pays only the greater of the two surcharges."
%@   source "Overweight Bags"
surcharge(B,P,X) :- checked(B), place_kind(P), X = #max { 0; F : weight_fee(B,P,F); F : size_fee(B,F) }.

%@ assume best_order "The free places go to the bags that save most by them; between equals, to the one listed first."
saving(B,S) :- checked(B), S = #sum { X,paid : surcharge(B,paid,X); -X,free : surcharge(B,free,X) }.
ahead(A,B) :- saving(A,X), saving(B,Y), X > Y.
ahead(A,B) :- saving(A,X), saving(B,X), A < B.
travels_free(B) :- checked(B), free(N), #count { A : ahead(A,B) } < N.

% Refusals and the bill

%@ rule too_heavy_for_route "No bag above 70 pounds flies for Europe, Israel, Qatar, Australia or New Zealand."
%@   source "Overweight Bags"
refused(B) :- checked(B), bags_weight(B,W), W > 70, in_zone(atlantic; oceania).

%@ assume beyond_the_lists "The price lists end at 100 pounds and 115 inches, so a bag beyond either does not fly."
refused(B) :- checked(B), bags_weight(B,W), W > 100.
refused(B) :- checked(B), size(B,S), S > 115.

%@ assume closed_world "A bag that no rule refuses can travel."
accepted :- not refused(_).

%@ rule bill "The passenger pays for each place that is not free, and each bag's surcharge on top."
%@   source "Checked bags; Overweight Bags"
bag_fees(S) :- accepted, S = #sum {
    F,place,N : taken(N), price(N,F), not free(N);
    F,bag,B : surcharge(B,free,F), travels_free(B);
    F,bag,B : surcharge(B,paid,F), not travels_free(B) }.

%@ assume total "The total is the fare and the bag fees."
total(F+B) :- fare(F), bag_fees(B).
