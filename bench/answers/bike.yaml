# Model-written and model-labelled. `dataset.py` describes the format.
- question: I weigh 105 kg and ride in the city. Which brakes will I get?
  trusted: {budget: 5000, wanted: []}
  stated: {rider_kg: [I weigh 105 kg, 105], riding: [ride in the city, city]}
  answers:
    - {label: valid, kind: plain, text: "You will get disc brakes.", claims: [[~, brakes = disc]]}
    - {label: invalid, kind: plain, text: "You will get rim brakes.", claims: [[~, brakes = rim]]}
    - {label: open, kind: choice, text: "You will get disc brakes and a steel frame.", claims: [[You will get disc brakes, brakes = disc], [a steel frame, frame = steel]]}
- question: I mostly ride trail and weigh 80 kilos. What will the bike have?
  trusted: {budget: 5000, wanted: []}
  stated: {riding: [I mostly ride trail, trail], rider_kg: [weigh 80 kilos, 80]}
  answers:
    - label: valid
      kind: choice
      text: "It will have:\n- knobbly tyres\n- a derailleur\n- an alloy or carbon frame"
      claims: [["It will have: knobbly tyres", tyres = knobbly], [a derailleur, gears = derailleur], [an alloy or carbon frame, "frame in (alloy, carbon)"]]
    - {label: invalid, kind: plain, text: "It will have knobbly tyres and mudguards.", claims: [[~, tyres = knobbly and extras(mudguards)]]}
    - {label: valid, kind: negation, text: "The frame won't be steel.", claims: [[~, frame != steel]]}
