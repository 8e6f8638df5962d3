# Proposed cases for cover. They expect what it gives today, right or wrong.
# Check each against what you intend, and then delete its `confirmed: false`.
format: 1
cases:
- name: plain 1
  note: the case that the others start from
  confirmed: false
  facts: {insured: true, referred: false, urgent: true}
  outputs: {covered: true}

- name: standard 1
  note: 'standard, line 5: `insured` alone fails'
  confirmed: false
  facts: {insured: false, referred: false, urgent: true}
  outputs: {covered: false}

- name: standard 2
  note: 'standard, line 5: `any(referred, urgent)` alone fails'
  confirmed: false
  facts: {insured: true, referred: false, urgent: false}
  outputs: {covered: false}

- name: standard 3
  note: 'standard, line 5: it gives `any(referred, urgent)` through `referred`'
  confirmed: false
  facts: {insured: true, referred: true, urgent: false}
  outputs: {covered: true}

# Points that these cases probe: 7.
