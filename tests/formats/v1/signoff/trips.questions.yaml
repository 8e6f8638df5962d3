# Questions for the policy's owner. Answer them on the page that `asppolicy review` writes,
# or fill in each `answer` here and give this file to `asppolicy amend POLICY --answers`.
format: 1
questions:
- id: assumption-6580b0a3
  kind: assumption
  text: "Is this what you intend? A trip of up to 100 needs no approval."
  rules: [small]
  answer: accept
