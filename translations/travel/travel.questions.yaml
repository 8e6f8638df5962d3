# Questions for the policy's owner. Answer them on the page that `asppolicy review` writes,
# or fill in each `answer` here and give this file to `asppolicy amend POLICY --answers`.
format: 1
questions:
- id: disagreement-b507673e
  kind: disagreement
  text: "The drafts disagree. With international = yes, service_months = 6 and manager_approved = yes: \"The trip is approved.\" Yes or no?"
  sentences: [s9]
  rules: [six_months]
  facts:
    international: true
    service_months: 6
    manager_approved: true
  output: trip_approved
  options:
  - label: 'yes'
    value: true
    drafts: [draft_1, draft_3]
    note: "as the model-labelled case \"abroad at exactly six months\" expects"
  - label: 'no'
    value: false
    drafts: [draft_2]
  about: "414d344e1bfc2c048a783f1d"
  answer:  # a label from the options, or another value

- id: assumption-17e33474
  kind: assumption
  text: "The document does not say this, but the policy assumes it: \"A trip that no rule refuses is approved.\" Is that right?"
  rules: [closed_world]
  about: "819df4593ef4fb6888d1d31d"
  answer:  # accept (the policy is right as it is) or reject
