# Proposed cases for refunds. They expect what it gives today, right or wrong.
# Check each against what you intend, and then delete its `confirmed: false`.
format: 1
cases:
- name: plain 1
  note: the case that the others start from
  confirmed: false
  facts: {price: '0.00', tier: gold, bought: '2026-01-01', asked: '2026-01-01T00:00:00Z', opened: false,
    code: text 1, faults: [], repairs: [{cost: '0.00', ours: false}]}
  outputs: {granted: true, refund: '0.00', deadline: '2026-02-01'}

- name: data 1
  note: 'data, line 1: it gives `rate(basic,0)`'
  confirmed: false
  facts: {price: '0.00', tier: basic, bought: '2026-01-01', asked: '2026-01-01T00:00:00Z', opened: false,
    code: text 1, faults: [], repairs: [{cost: '0.00', ours: false}]}
  outputs: {granted: true, refund: '0.00', deadline: '2026-02-01'}

- name: data 2
  note: 'data, line 1: `rate(basic,0)` has 0, not 1'
  confirmed: false
  facts: {price: '1.00', tier: basic, bought: '2026-01-01', asked: '2026-01-01T00:00:00Z', opened: false,
    code: text 1, faults: [], repairs: [{cost: '0.00', ours: false}]}
  outputs: {granted: true, refund: '1.00', deadline: '2026-02-01'}

- name: window 1
  note: 'window, line 19: `T / 86400` is just above `D`'
  confirmed: false
  facts: {price: '0.00', tier: gold, bought: '2026-01-01', asked: '2026-02-02T00:00:00Z', opened: false,
    code: text 1, faults: [], repairs: [{cost: '0.00', ours: false}]}
  outputs: {granted: false, refund: null, deadline: '2026-02-01'}

- name: window 2
  note: 'window, line 19: `T / 86400` is equal to `D`'
  confirmed: false
  facts: {price: '0.00', tier: gold, bought: '2026-01-01', asked: '2026-02-01T23:59:59Z', opened: false,
    code: text 1, faults: [], repairs: [{cost: '0.00', ours: false}]}
  outputs: {granted: true, refund: '0.00', deadline: '2026-02-01'}

- name: window 3
  note: 'window, line 19: `T / 86400` is just below `D`'
  confirmed: false
  facts: {price: '0.00', tier: gold, bought: '2026-01-01', asked: '2026-01-31T23:59:59Z', opened: false,
    code: text 1, faults: [], repairs: [{cost: '0.00', ours: false}]}
  outputs: {granted: true, refund: '0.00', deadline: '2026-02-01'}

- name: opened 1
  note: 'opened, line 22: `P` is just above `100 * 100`'
  confirmed: false
  facts: {price: '100.01', tier: gold, bought: '2026-01-01', asked: '2026-01-01T00:00:00Z', opened: true,
    code: text 1, faults: [], repairs: [{cost: '0.00', ours: false}]}
  outputs: {granted: false, refund: null, deadline: '2026-02-01'}

- name: opened 2
  note: 'opened, line 22: `P` is equal to `100 * 100`'
  confirmed: false
  facts: {price: '100.00', tier: gold, bought: '2026-01-01', asked: '2026-01-01T00:00:00Z', opened: true,
    code: text 1, faults: [], repairs: [{cost: '0.00', ours: false}]}
  outputs: {granted: true, refund: '110.00', deadline: '2026-02-01'}

- name: opened 3
  note: 'opened, line 22: `P` is just below `100 * 100`'
  confirmed: false
  facts: {price: '99.99', tier: gold, bought: '2026-01-01', asked: '2026-01-01T00:00:00Z', opened: true,
    code: text 1, faults: [], repairs: [{cost: '0.00', ours: false}]}
  outputs: {granted: true, refund: '109.98', deadline: '2026-02-01'}

- name: opened 4
  note: 'opened, line 22: `opened` alone fails'
  confirmed: false
  facts: {price: '100.01', tier: gold, bought: '2026-01-01', asked: '2026-01-01T00:00:00Z', opened: false,
    code: text 1, faults: [], repairs: [{cost: '0.00', ours: false}]}
  outputs: {granted: true, refund: '110.01', deadline: '2026-02-01'}

- name: opened 5
  note: 'opened, line 22: `not faults(dent)` alone fails; amount, line 28: `#sum {...}` is equal to `S`'
  confirmed: false
  facts: {price: '100.01', tier: gold, bought: '2026-01-01', asked: '2026-01-01T00:00:00Z', opened: true,
    code: text 1, faults: [dent], repairs: [{cost: '0.00', ours: false}]}
  outputs: {granted: true, refund: '110.01', deadline: '2026-02-01'}

- name: opened 6
  note: 'opened, line 22: `dent` in `not faults(dent)` matters'
  confirmed: false
  facts: {price: '100.01', tier: gold, bought: '2026-01-01', asked: '2026-01-01T00:00:00Z', opened: true,
    code: text 1, faults: [scratch], repairs: [{cost: '0.00', ours: false}]}
  outputs: {granted: false, refund: null, deadline: '2026-02-01'}

- name: voucher 1
  note: 'voucher, line 25: it gives `refused`'
  confirmed: false
  facts: {price: '0.00', tier: gold, bought: '2026-01-01', asked: '2026-01-01T00:00:00Z', opened: false,
    code: FINAL, faults: [], repairs: [{cost: '0.00', ours: false}]}
  outputs: {granted: false, refund: null, deadline: '2026-02-01'}

- name: amount 1
  note: 'amount, line 28: `true` in `repairs(R,C,true)` matters'
  confirmed: false
  facts: {price: '0.00', tier: gold, bought: '2026-01-01', asked: '2026-01-01T00:00:00Z', opened: false,
    code: text 1, faults: [], repairs: [{cost: '0.01', ours: false}]}
  outputs: {granted: true, refund: '0.00', deadline: '2026-02-01'}

- name: amount 2
  note: 'amount, line 28: `C,R : repairs(R,C,true)` counts'
  confirmed: false
  facts: {price: '0.00', tier: gold, bought: '2026-01-01', asked: '2026-01-01T00:00:00Z', opened: false,
    code: text 1, faults: [], repairs: [{cost: '0.01', ours: true}]}
  outputs: {granted: true, refund: '0.01', deadline: '2026-02-01'}

- name: amount 3
  note: 'amount, line 28: `R` keeps equal terms of `C,R : repairs(R,C,true)` apart'
  confirmed: false
  facts: {price: '0.00', tier: gold, bought: '2026-01-01', asked: '2026-01-01T00:00:00Z', opened: false,
    code: text 1, faults: [], repairs: [{cost: '10.01', ours: true}, {cost: '10.01', ours: true}]}
  outputs: {granted: true, refund: '20.02', deadline: '2026-02-01'}

# Points that these cases probe: 37.
