# Questions for the policy's owner. Answer them on the page that `asppolicy review` writes,
# or fill in each `answer` here and give this file to `asppolicy amend POLICY --answers`.
format: 1
questions:
- id: vague-a0a02616
  kind: vague
  text: "What counts as \"reasonable\"? Your ruling will be shown to whoever is asked: \"Was the spending reasonable?\""
  sentences: [s7]
  rules: [reasonable]
  input: spending_reasonable
  about: "79c52968d22309ca4b11a39c"
  answer:  # your ruling, in quotes

- id: assumption-17e33474
  kind: assumption
  text: "The document does not say this, but the policy assumes it: \"A claim that no rule refuses is paid.\" Is that right?"
  rules: [closed_world]
  about: "9440de010c88a06f273b6328"
  answer:  # accept (the policy is right as it is) or reject

- id: uncovered-175029b1
  kind: uncovered
  text: "No rule covers \"Finance must pay within ten working days.\" It states a rule that could not be expressed: there is no calendar of working days. Is the policy right without it?"
  sentences: [s10]
  about: f5e44d01b8d1cc0357602870
  answer:  # accept (the policy is right as it is) or reject
