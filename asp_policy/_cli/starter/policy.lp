%@ policy $name "Refunds: a policy to start from"

% Inputs are the facts of a case. One that is left out is unknown, never false or zero.
%@ input days_since_purchase: int 0.. "How many days ago was the item bought?"
%@ input price: money(EUR) 0.. "What did it cost?"
%@ input condition: enum(unopened, opened, faulty) "What condition is it in?"
%@ input has_receipt: bool "Is there a receipt?"

%@ output refund_due: bool "The customer gets a refund."

% A default, which holds unless its exception does.
%@ rule time_limit "Items are taken back for 30 days."
refused :- days_since_purchase(D), D > 30, not under_warranty.

%@ rule warranty "A faulty item is taken back for a year."
under_warranty :- condition(faulty), days_since_purchase(D), D <= 365.

% Amounts are exact, and are written as people write them: 20, 19.99.
%@ rule receipt "An item that cost more than 20.00 needs a receipt."
refused :- price(P), P > 20, not has_receipt.

% What the written policy does not say is an assumption, for its owner to confirm.
%@ assume otherwise "A refund that no rule refuses is due."
refund_due :- not refused.
