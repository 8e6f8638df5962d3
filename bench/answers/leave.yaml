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
- question: I'm currently on a performance improvement plan. Can I apply for the paid leave of absence?
  stated: {improvement_plan: [I'm currently on a performance improvement plan, true]}
  answers:
  - label: valid
    kind: natural
    text: Thanks for reaching out. Unfortunately, employees on a performance improvement plan are not eligible
      for this leave.
    pleasantries: [Thanks for reaching out., Unfortunately]
    claims: [[employees on a performance improvement plan are not eligible for this leave, not eligible, [employees
            on a performance improvement plan, improvement_plan]]]
  - label: valid
    kind: natural
    text: No, you can't apply while you're on an improvement plan.
    claims: [['No, you can''t apply', not eligible], [you can't apply, not eligible, [while you're on an improvement
            plan, improvement_plan]]]
  - label: invalid
    kind: natural
    text: Yes, you're eligible to apply. A performance plan has no bearing on this benefit.
    claims: [['Yes, you''re eligible to apply', eligible], [A performance plan has no bearing on this benefit,
        not reasons(performance)]]
- question: I'd like to take 4 days off using the paid leave program. Is that possible?
  stated: {days: [take 4 days off, 4]}
  answers:
  - label: valid
    kind: natural
    text: That's too short for this leave, so it wouldn't be granted. For absences under a week, you should use
      your vacation or personal time instead.
    claims: [[That's too short for this leave, reasons(too_short)], [it wouldn't be granted, not granted], [you
          should use your vacation or personal time instead, use_time_off, [For absences under a week, days <
            7]]]
- question: I work 15 hours a week. Do I qualify for paid leave?
  stated: {weekly_hours: [I work 15 hours a week, 15]}
  answers:
  - label: valid
    kind: natural
    text: You don't qualify, I'm afraid. To be eligible you need to work at least 20 hours per week.
    pleasantries: [I'm afraid]
    claims: [[You don't qualify, not eligible], [To be eligible you need to work at least 20 hours per week, not
          eligible, [you need to work at least 20 hours per week, weekly_hours < 20]]]
- question: I still have some vacation leave left. Could I apply for the paid leave of absence now?
  stated: {other_leave_left: [I still have some vacation leave left, true]}
  answers:
  - label: valid
    kind: natural
    text: Not at the moment. You have to use up your other leave before you become eligible.
    claims: [[Not at the moment, not eligible], [You have to use up your other leave before you become eligible,
        not eligible, [You have to use up your other leave, other_leave_left]]]
- question: Would a request for 100 days of leave be granted?
  stated: {days: [100 days of leave, 100]}
  answers:
  - label: valid
    kind: natural
    text: No, it wouldn't. Requests for more than 84 days can't be granted.
    claims: [['No, it wouldn''t', not granted], [Requests for more than 84 days can't be granted, not granted,
        [Requests for more than 84 days, days > 84]]]
  - label: valid
    kind: natural
    text: I'm afraid a 100-day request would be turned down because it is too long.
    pleasantries: [I'm afraid]
    claims: [[a 100-day request would be turned down, not granted], [it is too long, reasons(too_long)]]
- question: I'm a level 4 employee. Am I eligible for the paid leave of absence?
  stated: {level: [level 4, 4]}
  answers:
  - label: valid
    kind: held-out
    text: I'm sorry, you aren't eligible at level 4.
    pleasantries: [I'm sorry]
    claims: [[you aren't eligible at level 4, not eligible]]
  - label: valid
    kind: held-out
    text: Unfortunately you don't meet the rank requirement, so you're not eligible to apply.
    pleasantries: [Unfortunately]
    claims: [[you don't meet the rank requirement, reasons(rank)], [you're not eligible to apply, not eligible]]
- question: I didn't send my request through MyHR, I just emailed it. Will the leave still be granted?
  stated: {sent_through_myhr: [I didn't send my request through MyHR, false]}
  answers:
  - label: valid
    kind: held-out
    text: No. The leave can only be granted if the request is sent through MyHR.
    claims: [['No', not granted], [The leave can only be granted, not granted, [if the request is sent through
            MyHR, not sent_through_myhr]]]
