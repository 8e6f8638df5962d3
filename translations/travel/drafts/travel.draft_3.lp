% Drafted by a model. It means what the document means only once its owner has reviewed it.
%@ policy travel "Business travel"

%@ input cost_eur: money(EUR) 0.. "What does the trip cost, in euros?"
%@ input international: bool "Is the trip abroad?"
%@ input manager_approved: bool "Has the line manager signed off?"
%@   context "A sign-off counts once it is in the travel system."
%@ input service_months: int 0.. "How many full months of service has the traveller?"

%@ output trip_approved: bool "The trip is approved."
%@ output booking_allowed: bool "The trip may be booked."

%@ rule cost "A trip that costs more than EUR 1,000 needs the line manager's sign-off."
%@   source "Business travel > Sign-off, line 7"
refused :- cost_eur(C), C > 1000, not manager_approved.

%@ rule abroad "So does every trip abroad."
%@   source "Business travel > Sign-off, line 7"
refused :- international, not manager_approved.

%@ rule six_months "An employee may travel abroad after at least six full months of service, and not before."
%@   source "Business travel > New employees, line 12"
served_long_enough :- service_months(M), M >= 6.
refused :- international, not served_long_enough.

%@ rule booking "A trip may be booked once it is approved, and not before."
%@   source "Business travel > Booking, line 16"
booking_allowed :- trip_approved.

%@ assume closed_world "A trip that no rule refuses is approved."
trip_approved :- not refused.
