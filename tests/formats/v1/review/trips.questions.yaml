format: 1
questions:
# From finance.
- id: urgency
  kind: vague
  text: "What is urgent?"
  input: urgent
  answer: "A system is down."
  written: "A system is down."

- id: hundred
  kind: case
  text: "Exactly 100?"
  facts:
    cost: 100
    urgent: false
  output: approved
  answer: 'yes'

- id: assumption-6580b0a3
  kind: assumption
  text: "Is this what you intend? A trip of up to 100 needs no approval."
  rules: [small]
  answer: accept
  note: "Until June."

- id: objection-3d8cee09
  kind: objection
  text: "The owner objected to the rule urgent. Is it right now?"
  rules: [urgent]
  answer: reject
  note: "Not abroad."
