# Scripted replies. Draft 1 misspells a name and is repaired. Draft 3 lets surgery stand in for a referral.
document: physiotherapy.txt
language: srg
entries:
- {name: referral, role: input, type: bool, text: "Has the member a referral from a doctor?"}
- {name: lasting_pain, role: input, type: bool, text: "Has the member had pain for at least four weeks?"}
- {name: recent_surgery, role: input, type: bool, text: "Has the member had surgery in the last three months?"}
- {name: unhealed_fracture, role: input, type: bool, text: "Has the member an unhealed fracture?"}
- {name: approved, role: output, type: bool, text: The course is approved.}
- {name: clinician_review, role: output, type: bool, text: The request goes to a clinician.}
rules:
- {name: qualifies, sentences: [s4], code: "all(referral, any(lasting_pain, recent_surgery))"}
- {name: fracture, sentences: [s6], code: "unhealed_fracture => clinician_review"}
- {name: approval, sentences: [s4, s7], code: "qualifies => unhealed_fracture !=> approved"}
skipped:
- {sentence: s1, reason: background, note: it is the title}
- {sentence: s2, reason: background, note: it is about the document}
drafts: # the rules in which each differs from those above
  1:
  - {name: qualifies, sentences: [s4], code: "all(referal, any(lasting_pain, recent_surgery))"}
  2:
  - {name: approval, sentences: [s4, s7], code: "all(qualifies, not(unhealed_fracture)) => approved"}
  3:
  - {name: qualifies, sentences: [s4], code: "any(all(referral, lasting_pain), recent_surgery)"}
repairs: # what each sends back when it is shown the diagnostics
  1:
  - {name: qualifies, sentences: [s4], code: "all(referral, any(lasting_pain, recent_surgery))"}
usual: {referral: true, lasting_pain: true, recent_surgery: false, unhealed_fracture: false}
cases:
- {name: referred with lasting pain, sentences: [s4], facts: {}, expect: {approved: true, clinician_review: false}}
- {name: pain but no referral, sentences: [s4], facts: {referral: false}, expect: {approved: false}}
- name: referred after surgery
  sentences: [s4]
  facts: {lasting_pain: false, recent_surgery: true}
  expect: {approved: true}
- name: an unhealed fracture
  sentences: [s6, s7]
  facts: {unhealed_fracture: true}
  expect: {approved: false, clinician_review: true}
