format: 1
facts:
  days: 2
  staff:
    - {senior: true, nights: true, most_shifts: 6}
    - {senior: false, nights: true, most_shifts: 6}
  cover: [{shift: early, nurses: 1, seniors: 0}]
  leave: []
  wishes: []
cases:
  - name: either nurse can take either day
    solve: {limit: 0, status: optimal, solutions: 4, cost: [0, 0]}
  - name: a shift that needs a senior gets one
    facts: {days: 1, cover: [{shift: early, nurses: 1, seniors: 1}]}
    solve: {limit: 0, solutions: 1, outputs: {duty: [{day: 1, shift: early, nurse: nurse_1}]}}
  - name: leave includes its first and last day
    facts: {leave: [{nurse: 1, first: 1, last: 2}]}
    claim: duty(1, early, nurse_2) and duty(2, early, nurse_2)
    verdict: valid
  - name: two nurses cannot cover three places
    facts: {cover: [{shift: early, nurses: 3, seniors: 0}]}
    solve: {status: infeasible}
  - name: a night is not followed by an early shift
    facts: {cover: [{shift: early, nurses: 1, seniors: 0}, {shift: night, nurses: 1, seniors: 0}]}
    solve: {goal: "duty(1, night, nurse_1) and duty(2, early, nurse_1)", status: infeasible}
  - name: nights go to those who may work them
    facts:
      staff: [{senior: true, nights: false, most_shifts: 6}, {senior: false, nights: true, most_shifts: 6}]
      cover: [{shift: night, nurses: 1, seniors: 0}]
    solve: {limit: 0, solutions: 1, cost: [2, 0]}
  - name: five days running are allowed
    facts: {days: 5, cover: [{shift: early, nurses: 2, seniors: 0}]}
    solve: {status: optimal}
  - name: six days running are not
    facts: {days: 6, cover: [{shift: early, nurses: 2, seniors: 0}]}
    solve: {status: infeasible}
  - name: a nurse works all their shifts
    facts: {staff: [{senior: true, nights: true, most_shifts: 2}]}
    solve: {status: optimal}
  - name: a nurse works no more than their shifts
    facts: {staff: [{senior: true, nights: true, most_shifts: 1}]}
    solve: {status: infeasible}
  - name: the weightier wish wins
    facts: {days: 1, wishes: [{nurse: 1, day: 1, weight: 2}, {nurse: 2, day: 1, weight: 3}]}
    solve: {cost: [0, 2], outputs: {wishes_met: false, duty: [{day: 1, shift: early, nurse: nurse_1}]}}
  - name: sharing the nights comes before any wish
    facts:
      cover: [{shift: night, nurses: 1, seniors: 0}]
      wishes: [{nurse: 1, day: 1, weight: 9}, {nurse: 1, day: 2, weight: 8}]
    solve: {cost: [1, 8]}
  - name: leave is asked for
    facts: {leave: [{nurse: 1, first: 1}]}
    solve: {status: incomplete, missing: ["leave[1].last"]}
  - name: a thirteenth nurse is one too many
    facts: {days: 1, staff: [{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}]}
    status: inconsistent
