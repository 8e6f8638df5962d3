# The cases with `confirmed: false` are past decisions, or model-labelled: a model drew them from the
# document, without seeing the rules. One that the rules fail is `pending` a question to the owner.
format: 1
cases:
- name: referred with lasting pain
  note: "model-labelled, from: A course of physiotherapy is approved if the member has a referral from a doctor, and has had pain for at least four weeks or has had surgery in the last three months."
  confirmed: false
  facts: {referral: true, lasting_pain: true, recent_surgery: false, unhealed_fracture: false}
  outputs: {approved: true, clinician_review: false}

- name: pain but no referral
  note: "model-labelled, from: A course of physiotherapy is approved if the member has a referral from a doctor, and has had pain for at least four weeks or has had surgery in the last three months."
  confirmed: false
  facts: {referral: false, lasting_pain: true, recent_surgery: false, unhealed_fracture: false}
  outputs: {approved: false}

- name: referred after surgery
  note: "model-labelled, from: A course of physiotherapy is approved if the member has a referral from a doctor, and has had pain for at least four weeks or has had surgery in the last three months."
  confirmed: false
  facts: {referral: true, lasting_pain: false, recent_surgery: true, unhealed_fracture: false}
  outputs: {approved: true}

- name: an unhealed fracture
  note: "model-labelled, from: A request goes to a clinician for review if the member has an unhealed fracture. Such a request is never approved without that review."
  confirmed: false
  facts: {referral: true, lasting_pain: true, recent_surgery: false, unhealed_fracture: true}
  outputs: {approved: false, clinician_review: true}
