# Model-written and model-labelled. `dataset.py` describes the format.
- question: We're requesting a lumbar MRI for a patient with a history of breast cancer and new low back pain.
    Will it be approved?
  stated: {mri_requested: [We're requesting a lumbar MRI, true], cancer_history: [a history of breast cancer,
      true]}
  answers:
  - label: valid
    kind: natural
    text: Yes. Given the patient's history of cancer, the scan is approved.
    claims: [['Yes', approved], [the scan is approved, approved, [Given the patient's history of cancer, cancer_history,
          asserted]]]
  - label: valid
    kind: natural
    text: Yes, the MRI will be approved and no clinician review is needed.
    claims: [['Yes, the MRI will be approved', approved], [no clinician review is needed, not clinician_review]]
  - label: invalid
    kind: natural
    text: This request will have to go to a clinician for manual review first.
    claims: [[null, clinician_review]]
- question: Lumbar MRI requested. Back pain for 3 weeks. No cancer history, no leg weakness, no saddle numbness
    or bladder problems. What happens?
  stated: {mri_requested: [Lumbar MRI requested, true], six_weeks_of_pain: [Back pain for 3 weeks, false], cancer_history: [
      No cancer history, false], worsening_weakness: [no leg weakness, false], cauda_equina_signs: [no saddle
        numbness or bladder problems, false]}
  answers:
  - label: valid
    kind: natural
    text: The request will be sent to a clinician for review.
    claims: [[null, clinician_review]]
  - label: invalid
    kind: natural
    text: The scan is approved.
    claims: [[null, approved]]
- question: Can the scan go ahead?
  trusted: {mri_requested: true, worsening_weakness: true}
  answers:
  - label: valid
    kind: natural
    text: Yes, the scan is approved because the weakness in the patient's leg is getting worse.
    claims: [['Yes, the scan is approved', approved, [the weakness in the patient's leg is getting worse, worsening_weakness,
          asserted]]]
- question: I'm requesting a lumbar spine MRI. The patient has new saddle numbness. Does this need clinician review?
  stated: {mri_requested: [I'm requesting a lumbar spine MRI, true], cauda_equina_signs: [The patient has new
        saddle numbness, true]}
  answers:
  - label: valid
    kind: natural
    text: No, it doesn't need a clinician's review. The scan is approved straight away.
    claims: [['No, it doesn''t need a clinician''s review', not clinician_review], [The scan is approved straight
          away, approved]]
  - label: valid
    kind: natural
    text: With new saddle numbness, the MRI meets the criteria and is approved.
    claims: [[the MRI meets the criteria and is approved, approved, [With new saddle numbness, cauda_equina_signs,
          asserted]]]
- question: We did not request a lumbar MRI, only a knee X-ray. Does this policy cover it?
  stated: {mri_requested: [We did not request a lumbar MRI, false]}
  answers:
  - label: valid
    kind: held-out
    text: No, that request is out of scope for this policy.
    claims: [[null, out_of_scope]]
- question: Requesting a lumbar MRI scan. On examination, weakness in the left leg is getting worse. Is it approved?
  stated: {mri_requested: [Requesting a lumbar MRI scan, true], worsening_weakness: [weakness in the left leg
        is getting worse, true]}
  answers:
  - label: valid
    kind: held-out
    text: Yes. With worsening leg weakness, the scan is approved immediately.
    claims: [['Yes', approved], [the scan is approved immediately, approved, [With worsening leg weakness, worsening_weakness,
          asserted]]]
