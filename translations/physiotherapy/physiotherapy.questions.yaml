# Questions for the policy's owner. Answer them on the page that `asppolicy review` writes,
# or fill in each `answer` here and give this file to `asppolicy amend POLICY --answers`.
format: 1
questions:
- id: disagreement-700bf107
  kind: disagreement
  text: "The drafts disagree. With referral = no, recent_surgery = yes and unhealed_fracture = no: \"The course is approved.\" Yes or no?"
  sentences: [s4]
  rules: [qualifies, approval]
  facts:
    referral: false
    recent_surgery: true
    unhealed_fracture: false
  output: approved
  options:
  - label: 'no'
    value: false
    drafts: [draft_1, draft_2]
  - label: 'yes'
    value: true
    drafts: [draft_3]
  about: d447f2037a10dfa3953d1d1c
  answer:  # a label from the options, or another value
