format: 1
facts:
  mri_requested: true
  cauda_equina_signs: false
  worsening_weakness: false
  cancer_history: false
  six_weeks_of_pain: true
  physiotherapy_tried: true
  medication_tried: true
  exercise_tried: false
  procedure_considered: true
  recent_mri: false
cases:
- name: lasting pain, and a first scan
  outputs: &approved {approved: true, clinician_review: false, out_of_scope: false}
- name: no scan is requested
  facts: {mri_requested: false}
  outputs: {approved: false, clinician_review: false, out_of_scope: true}
- name: a second scan within a year
  facts: {recent_mri: true}
  outputs: &reviewed {approved: false, clinician_review: true, out_of_scope: false}

# Lasting pain
- name: less than six weeks
  facts: {six_weeks_of_pain: false}
  outputs: *reviewed
- name: one treatment of three
  facts: {physiotherapy_tried: false}
  outputs: *reviewed
- name: exercise in place of physiotherapy
  facts: {physiotherapy_tried: false, exercise_tried: true}
  outputs: *approved
- name: all three treatments
  facts: {exercise_tried: true}
  outputs: *approved
- name: the scan would change no treatment
  facts: {procedure_considered: false}
  outputs: *reviewed

# Warning signs
- name: signs of cauda equina syndrome, in the first week
  facts: {cauda_equina_signs: true, six_weeks_of_pain: false}
  outputs: *approved
- name: worsening weakness, despite a recent scan
  facts: {worsening_weakness: true, recent_mri: true}
  outputs: *approved
- name: a history of cancer, with nothing tried
  facts: {cancer_history: true, physiotherapy_tried: false, medication_tried: false}
  outputs: *approved
