format: 1
# Every case starts from these facts, and changes some.
facts: {days_since_purchase: 10, price: 15.00, condition: opened, has_receipt: false}
cases:
- name: the thirtieth day is in time
  facts: {days_since_purchase: 30}
  outputs: {refund_due: true}

- name: the next day is not
  facts: {days_since_purchase: 31}
  claim: refund_due
  verdict: invalid
  cites_facts: [days_since_purchase, condition]

- name: a faulty item is taken back for a year
  facts: {days_since_purchase: 365, condition: faulty}
  outputs: {refund_due: true}

- name: but no longer
  facts: {days_since_purchase: 366, condition: faulty}
  outputs: {refund_due: false}

- name: exactly 20.00 needs no receipt
  facts: {price: 20.00}
  outputs: {refund_due: true}

- name: a cent more does
  facts: {price: 20.01}
  outputs: {refund_due: false}

- name: a late return turns on the condition
  facts: {days_since_purchase: 40, condition: null}
  claim: refund_due
  verdict: open
  missing: [condition]
