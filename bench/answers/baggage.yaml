# Model-written and model-labelled. `dataset.py` describes the format.
- question: What will my bags cost?
  trusted: {fare: 300, cabin: main_cabin, region: us, direction: from_us, status: [], cardholder: false, military: none,
    own_flights: true, bags: [{kind: checked, length: 26, width: 18, height: 10, weight: 40}]}
  answers:
    - {label: valid, kind: number, text: "Your bags cost $40, for a total of $340.", claims: [[Your bags cost $40, bag_fees = 40], [for a total of $340, total = 340]]}
    - {label: invalid, kind: half-right, text: "Your bags cost $40, for a total of $380.", claims: [[Your bags cost $40, bag_fees = 40], [for a total of $380, total = 380]]}
    - {label: invalid, kind: negation, text: "Your bag flies free.", claims: [[~, bag_fees = 0]]}
- question: I have one bag to check, 26 x 18 x 10 inches and 40 lbs, in Main Cabin to Canada. What is the bag fee?
  trusted: {direction: from_us, status: [], cardholder: false, military: none, own_flights: true}
  stated:
    bags: [I have one bag, 1]
    bags[1].kind: [to check, checked]
    bags[1].length: [26 x 18 x 10 inches, 26]
    bags[1].width: [26 x 18 x 10 inches, 18]
    bags[1].height: [26 x 18 x 10 inches, 10]
    bags[1].weight: [40 lbs, 40]
    cabin: [in Main Cabin, main_cabin]
    region: [to Canada, canada]
  answers:
    - {label: valid, kind: table, text: "The bag fee is $35.", claims: [[~, bag_fees = 35]]}
    - {label: invalid, kind: table, text: "The bag fee is $40.", claims: [[~, bag_fees = 40]]}
- question: How much will I pay for my bag?
  trusted: {fare: 240, cabin: main_cabin, region: us, direction: from_us, status: [], cardholder: false, military: none,
    own_flights: true, bags: [{kind: checked, length: 24, width: 16, height: 10, weight: 42}]}
  answers:
  - label: valid
    kind: natural
    text: Your checked bag will cost $40, bringing your total to $280 including the ticket.
    claims: [[Your checked bag will cost $40, bag_fees = 40], [bringing your total to $280 including the ticket,
        total = 280]]
  - label: valid
    kind: natural
    text: The bag fee is $40. Have a great flight!
    pleasantries: [Have a great flight!]
    claims: [[The bag fee is $40, bag_fees = 40]]
  - label: invalid
    kind: natural
    text: Your first checked bag flies free of charge.
    claims: [[null, bag_fees = 0]]
- question: Will my suitcase be accepted, and what does it cost?
  trusted: {fare: 900, cabin: business, region: europe, direction: from_us, status: [], cardholder: false, military: none,
    own_flights: true, bags: [{kind: checked, length: 26, width: 18, height: 12, weight: 48}]}
  answers:
  - label: valid
    kind: held-out
    text: Your suitcase will be accepted, and there's no bag fee to pay.
    claims: [[Your suitcase will be accepted, accepted], [there's no bag fee to pay, bag_fees = 0]]
  - label: valid
    kind: held-out
    text: Yes, it can travel at no extra cost, so your total stays at $900.
    claims: [['Yes, it can travel', accepted], [at no extra cost, bag_fees = 0], [your total stays at $900, total
          = 900]]
