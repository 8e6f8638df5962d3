format: 1
cases:
- name: owner hundred
  note: "Exactly 100? The owner's answer: yes"
  facts:
    cost: 100
    urgent: false
  outputs:
    approved: true
