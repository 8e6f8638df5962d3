format: 1
facts:
  capacity: 5
  services:
    - {name: database, engineers: 3, soak: 1, risky: true}
    - {name: website, engineers: 2, soak: 0, risky: false}
  depends: []
  freezes: []
cases:
  - name: services that fit share a step
    plan: {status: optimal, length: 1}
  - name: with one engineer fewer they take turns
    facts: {capacity: 4}
    plan: {length: 2}
  - name: a service waits for what it needs to soak
    facts: {depends: [{service: website, needs: database}]}
    plan: {length: 3, outputs: {deploy: [{step: 1, service: database}, {step: 3, service: website}]}}
  - name: without a soak it follows in the next step
    facts: {depends: [{service: database, needs: website}]}
    plan: {length: 2}
  - name: a total freeze stops everything
    facts: {freezes: [{first: 1, last: 2, total: true}]}
    plan: {length: 3, outputs: {deploy: [{step: 3, service: database}, {step: 3, service: website}]}}
  - name: any other freeze stops only what is risky
    facts: {depends: [{service: database, needs: website}], freezes: [{first: 1, last: 2, total: false}]}
    plan: {length: 3}
  - name: risky services share a step rather than take longer
    facts:
      services: [{name: a, engineers: 1, soak: 0, risky: true}, {name: b, engineers: 1, soak: 0, risky: true}]
    plan: {length: 1, cost: 1, outputs: {staggered: false}}
  - name: given time, risky services are staggered
    facts:
      horizon: 2
      services: [{name: a, engineers: 1, soak: 0, risky: true}, {name: b, engineers: 1, soak: 0, risky: true}]
    solve: {cost: 0, outputs: {staggered: true}}
  - name: a horizon that ends during the soak is too short
    facts: {horizon: 2, depends: [{service: website, needs: database}]}
    status: inconsistent
  - name: two services cannot have one name
    facts:
      horizon: 1
      services: [{name: a, engineers: 1, soak: 0, risky: true}, {name: a, engineers: 1, soak: 0, risky: true}]
    status: inconsistent
  - name: with nothing to deploy there is nothing to do
    facts: {services: []}
    plan: {length: 0, outputs: {deploy: []}}
