# Model-written and model-labelled. `dataset.py` describes the format.
- question: I work part-time. Am I eligible for this leave?
  stated: {full_time: [I work part-time, false]}
  answers:
    - {label: valid, kind: negation, text: "I'm sorry, but you are not eligible.", claims: [[you are not eligible, not eligible]], pleasantries: [I'm sorry]}
    - {label: valid, kind: negation, text: "You are ineligible.", claims: [[~, not eligible]]}
    - label: invalid
      kind: conditional
      text: You are eligible if you work at least 20 hours a week.
      claims: [[You are eligible, eligible, [you work at least 20 hours a week, weekly_hours >= 20]]]
- question: Can I take this leave for 5 days?
  stated: {days: [for 5 days, 5]}
  answers:
    - label: valid
      kind: reason
      text: No, the leave won't be granted. Please use your personal time or vacation.
      claims: [["No, the leave won't be granted", not granted], [Please use your personal time or vacation, use_time_off]]
    - {label: invalid, kind: plain, text: "Yes, it will be granted.", claims: [[~, granted]]}
- question: I'd like 13 weeks in a row. Will the leave be granted?
  stated: {days: [13 weeks in a row, 91]}
  answers:
    - {label: valid, kind: units, text: "It won't be granted, as it is too long.", claims: [[It won't be granted, not granted], [it is too long, reasons(too_long)]]}
    - {label: invalid, kind: units, text: "Yes, it will.", claims: [[~, granted]]}
- question: I'm at level 7 and have served exactly 10 years at senior level. Am I eligible?
  trusted: {full_time: true, weekly_hours: 40, improvement_plan: false, disciplinary_penalty: false, other_leave_left: false}
  stated: {level: [at level 7, 7], senior_years: [served exactly 10 years at senior level, 10]}
  answers:
    - {label: valid, kind: boundary, text: "No, you're not eligible.", claims: [[~, not eligible]]}
    - {label: invalid, kind: boundary, text: "Yes, you're eligible.", claims: [[~, eligible]]}
- question: I'm full-time at level 10 and work 40 hours a week. Am I eligible?
  stated: {full_time: [I'm full-time, true], level: [at level 10, 10], weekly_hours: [work 40 hours a week, 40]}
  answers:
    - {label: open, kind: missing-fact, text: "Yes, you are eligible.", claims: [[~, eligible]]}
    - label: open
      kind: assertion
      text: As you are not on an improvement plan, you are eligible.
      claims: [[you are eligible, eligible, [you are not on an improvement plan, not improvement_plan, asserted]]]
    - label: valid
      kind: conditional
      text: If you are on an improvement plan, you are not eligible.
      claims: [[you are not eligible, not eligible, [you are on an improvement plan, improvement_plan]]]
- question: How much will I be paid on this leave, and what happens to my stock?
  trusted: {full_time: true, weekly_hours: 40, level: 11, improvement_plan: false, disciplinary_penalty: false,
    other_leave_left: false, overlaps_other_leave: false, days: 28, days_in_12_months: 28, sent_through_myhr: true,
    notice_days: 20, emergency: false, documents: not_requested, closed_period: false, company_agrees: true}
  answers:
    - label: valid
      kind: number
      text: You will get 50% of statutory pay, and vesting is paused.
      claims: [[You will get 50% of statutory pay, pay_pct = 50], [vesting is paused, terms(vesting_paused)]]
    - label: invalid
      kind: half-right
      text: You will get 50% of statutory pay, and your stock keeps vesting.
      claims: [[You will get 50% of statutory pay, pay_pct = 50], [your stock keeps vesting, not terms(vesting_paused)]]
    - {label: valid, kind: knowledge, text: "You will be on half pay.", claims: [[~, pay_pct = 50]]}
    - {label: open, kind: missing-fact, text: "Your stock awards are cancelled.", claims: [[~, terms(awards_cancelled)]]}
