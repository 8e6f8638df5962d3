format: 1
facts: {budget: 2000.00, riding: city, rider_kg: 75, wanted: []}
cases:
  - name: the cheapest city bicycle has the cheapest of each part
    solve: {status: optimal, cost: 464.89, outputs: {frame: steel, gears: single, extras: [], price: 464.89}}
  - name: a wanted extra is fitted
    facts: {wanted: [lights]}
    solve: {outputs: {extras: [lights], price: 504.88}}
  - name: a rider of 100 kg may have rim brakes
    facts: {rider_kg: 100}
    solve: {outputs: {brakes: rim}}
  - name: a rider of 101 kg may not
    facts: {rider_kg: 101}
    claim: brakes = disc
    verdict: valid
    cites_rules: [basics, heavy_rider]
  - name: carbon takes a rider of 110 kg
    facts: {rider_kg: 110}
    solve: {goal: frame = carbon, status: optimal}
  - name: carbon does not take a rider of 111 kg
    facts: {rider_kg: 111}
    solve: {goal: frame = carbon, status: infeasible, cites_rules: [carbon]}
  - name: a tourer cannot be carbon
    facts: {riding: touring}
    solve: {goal: frame = carbon, status: infeasible, cites_rules: [carbon, touring]}
  - name: a motor brings alloy, discs, lights and gears
    facts: {wanted: [motor]}
    solve: {outputs: {frame: alloy, brakes: disc, gears: derailleur, extras: [lights, motor], price: 1744.14}}
  - name: a trail bicycle for exactly the budget
    facts: {riding: trail, budget: 853.25}
    solve: {status: optimal, cost: 853.25}
  - name: a trail bicycle for a cent less
    facts: {riding: trail, budget: 853.24}
    solve: {status: infeasible}
  - name: a trail bicycle has no mudguards
    facts: {riding: trail}
    solve: {goal: extras(mudguards), status: infeasible, cites_rules: [clearance, trail]}
  - name: the budget is asked for
    facts: {budget: null}
    solve: {status: incomplete, missing: [budget]}
