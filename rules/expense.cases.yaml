format: 1
# A claim with no paperwork and no approvals.
facts:
  role: full_time
  cosigned: false
  amount: 10.00
  trip: none
  meal: false
  itemized_receipt: false
  justification: false
  manager_approved: false
  finance_approved: false
cases:
# What holds a claim up
- name: a small claim by full-time staff
  outputs: {reimbursed: true, reasons: []}
- name: a contractor
  facts: {role: contractor}
  outputs: {reimbursed: false, reasons: [claimant]}
- name: a contractor, whatever is signed
  facts: {itemized_receipt: true, manager_approved: true, finance_approved: true, role: contractor,
    cosigned: true}
  outputs: {reimbursed: false, reasons: [claimant]}
- name: someone on other terms
  facts: {role: other, cosigned: true}
  outputs: {reimbursed: false, reasons: [claimant]}
- name: an intern without a co-signature
  facts: {itemized_receipt: true, manager_approved: true, finance_approved: true, role: intern}
  outputs: {reimbursed: false, reasons: [claimant]}
- name: an intern with one
  facts: {role: intern, cosigned: true}
  outputs: {reimbursed: true, reasons: []}
- name: a co-signature is no approval
  facts: {itemized_receipt: true, role: intern, cosigned: true, amount: 100.01}
  outputs: {reimbursed: false, reasons: [manager]}
- name: $25 needs no receipt
  facts: {amount: 25.00}
  outputs: {reimbursed: true, reasons: []}
- name: $25.01 does
  facts: {amount: 25.01}
  outputs: {reimbursed: false, reasons: [receipt]}
- name: $25.01 with its receipt
  facts: {itemized_receipt: true, amount: 25.01}
  outputs: {reimbursed: true, reasons: []}
- name: $100 needs no approval
  facts: {itemized_receipt: true, amount: 100.00}
  outputs: {reimbursed: true, reasons: []}
- name: $100.01 needs the manager's
  facts: {itemized_receipt: true, amount: 100.01}
  outputs: {reimbursed: false, reasons: [manager]}
- name: finance cannot stand in for the manager
  facts: {itemized_receipt: true, finance_approved: true, amount: 100.01}
  outputs: {reimbursed: false, reasons: [manager]}
- name: $100.01, approved
  facts: {itemized_receipt: true, manager_approved: true, amount: 100.01}
  outputs: {reimbursed: true, reasons: []}
- name: $5,000 needs the manager alone
  facts: {itemized_receipt: true, manager_approved: true, amount: 5000.00}
  outputs: {reimbursed: true, reasons: []}
- name: $5,000.01 needs finance too
  facts: {itemized_receipt: true, manager_approved: true, amount: 5000.01}
  outputs: {reimbursed: false, reasons: [finance]}
- name: and still needs the manager
  facts: {itemized_receipt: true, finance_approved: true, amount: 5000.01}
  outputs: {reimbursed: false, reasons: [manager]}
- name: $5,000.01, approved by both
  facts: {itemized_receipt: true, manager_approved: true, finance_approved: true, amount: 5000.01}
  outputs: {reimbursed: true, reasons: []}
- name: a huge claim with no paperwork
  facts: {amount: 90000000.00}
  outputs: {reimbursed: false, reasons: [finance, manager, receipt]}
- name: $100 on a trip at home
  facts: {itemized_receipt: true, trip: domestic, amount: 100.00}
  outputs: {reimbursed: true, reasons: []}
- name: $100.01 on a trip at home
  facts: {itemized_receipt: true, trip: domestic, amount: 100.01}
  outputs: {reimbursed: false, reasons: [manager]}
- name: a cent abroad needs finance
  facts: {trip: international, amount: 0.01}
  outputs: {reimbursed: false, reasons: [finance]}
- name: $100 abroad needs finance alone
  facts: {itemized_receipt: true, finance_approved: true, trip: international, amount: 100.00}
  outputs: {reimbursed: true, reasons: []}
- name: $100.01 abroad, without the manager
  facts: {itemized_receipt: true, finance_approved: true, trip: international, amount: 100.01}
  outputs: {reimbursed: false, reasons: [manager]}
- name: $100.01 abroad, without finance
  facts: {itemized_receipt: true, manager_approved: true, trip: international, amount: 100.01}
  outputs: {reimbursed: false, reasons: [finance]}
- name: $75 of meals at home
  facts: {itemized_receipt: true, manager_approved: true, finance_approved: true, meal: true,
    trip: domestic, amount: 75.00}
  outputs: {reimbursed: true, reasons: []}
- name: $75.01 of meals at home
  facts: {itemized_receipt: true, manager_approved: true, finance_approved: true, meal: true,
    trip: domestic, amount: 75.01}
  outputs: {reimbursed: false, reasons: [justification]}
- name: $75.01 of meals at home, explained
  facts: {itemized_receipt: true, manager_approved: true, finance_approved: true, meal: true,
    trip: domestic, amount: 75.01, justification: true}
  outputs: {reimbursed: true, reasons: []}
- name: $100 of meals abroad
  facts: {itemized_receipt: true, manager_approved: true, finance_approved: true, meal: true,
    trip: international, amount: 100.00}
  outputs: {reimbursed: true, reasons: []}
- name: $100.01 of meals abroad
  facts: {itemized_receipt: true, manager_approved: true, finance_approved: true, meal: true,
    trip: international, amount: 100.01}
  outputs: {reimbursed: false, reasons: [justification]}
- name: $100.01 of meals abroad, explained
  facts: {itemized_receipt: true, manager_approved: true, finance_approved: true, meal: true,
    trip: international, amount: 100.01, justification: true}
  outputs: {reimbursed: true, reasons: []}
- name: meals outside a trip have no allowance
  facts: {itemized_receipt: true, manager_approved: true, finance_approved: true, meal: true,
    amount: 400.00}
  outputs: {reimbursed: true, reasons: []}

# How it is paid
- name: $100 is automatic
  facts: {itemized_receipt: true, manager_approved: true, finance_approved: true, amount: 100.00}
  outputs: {automatic: true, approvers: [], paid_within: 5}
- name: $100.01 is not
  facts: {itemized_receipt: true, manager_approved: true, finance_approved: true, amount: 100.01}
  outputs: {automatic: false, approvers: [manager], paid_within: 5}
- name: nor is anything abroad
  facts: {itemized_receipt: true, manager_approved: true, finance_approved: true, trip: international}
  outputs: {automatic: false, approvers: [finance], paid_within: 5}
- name: $999.99 is paid in 5 days
  facts: {itemized_receipt: true, manager_approved: true, finance_approved: true, amount: 999.99}
  outputs: {paid_within: 5}
- name: $1,000 is paid in 15
  facts: {itemized_receipt: true, manager_approved: true, finance_approved: true, amount: 1000.00}
  outputs: {paid_within: 15}
- name: what is held up is not paid
  facts: {amount: 1000.00}
  outputs: {paid_within: null, paid_pct: null}
- name: an ordinary claim is paid in full
  outputs: {may_submit: true, meal_allowance: null, paid_pct: 100}
- name: a contractor may not submit
  facts: {role: contractor}
  outputs: {may_submit: false}
- name: the meal allowance at home
  facts: {itemized_receipt: true, manager_approved: true, finance_approved: true, meal: true,
    trip: domestic}
  outputs: {meal_allowance: 75.00, paid_pct: 100}
- name: the meal allowance abroad
  facts: {itemized_receipt: true, manager_approved: true, finance_approved: true, meal: true,
    trip: international}
  outputs: {meal_allowance: 100.00, paid_pct: 100}

# What holds whatever the facts
- name: contractors are never paid
  facts: &unknown {role: null, cosigned: null, amount: null, trip: null, meal: null, itemized_receipt: null,
    justification: null, manager_approved: null, finance_approved: null}
  claim: role = contractor implies not reimbursed
  verdict: valid
- name: nothing abroad is paid without finance
  facts: *unknown
  claim: reimbursed and trip = international implies finance_approved
  verdict: valid
- name: what is paid is paid in full, within 15 days
  facts: *unknown
  claim: reimbursed implies paid_within <= 15 and paid_pct = 100
  verdict: valid
