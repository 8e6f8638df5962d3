format: 1
# A request for four weeks that meets every condition.
facts:
  full_time: true
  weekly_hours: 40
  level: 7
  senior_years: 12
  improvement_plan: false
  disciplinary_penalty: false
  other_leave_left: false
  overlaps_other_leave: false
  days: 28
  days_in_12_months: 28
  sent_through_myhr: true
  notice_days: 30
  emergency: false
  emergency_evidence: false
  assessed_by: nobody
  documents: not_requested
  closed_period: false
  company_agrees: true
  days_away: 28
  unpaid_months: 0
  return_notice_days: 0
  early_return_approved: false
cases:
# What bars the leave
- name: an ordinary request
  outputs: {granted: true, eligible: true, reasons: []}
- name: part-time
  facts: {full_time: false}
  outputs: {granted: false, eligible: false, reasons: [hours]}
- name: 20 hours a week
  facts: {weekly_hours: 20}
  outputs: {granted: true, eligible: true, reasons: []}
- name: just under 20 hours
  facts: {weekly_hours: 19.99}
  outputs: {granted: false, eligible: false, reasons: [hours]}
- name: on an improvement plan
  facts: {improvement_plan: true}
  outputs: {granted: false, eligible: false, reasons: [performance]}
- name: with a disciplinary penalty
  facts: {disciplinary_penalty: true}
  outputs: {granted: false, eligible: false, reasons: [discipline]}
- name: exactly 10 years of senior service
  facts: {senior_years: 10}
  outputs: {granted: false, eligible: false, reasons: [rank]}
- name: just over 10 years
  facts: {senior_years: 10.01}
  outputs: {granted: true, eligible: true, reasons: []}
- name: level 5, after long service
  facts: {level: 5}
  outputs: {granted: false, eligible: false, reasons: [rank]}
- name: level 6, after long service
  facts: {level: 6}
  outputs: {granted: true, eligible: true, reasons: []}
- name: level 9, after short service
  facts: {level: 9, senior_years: 1}
  outputs: {granted: false, eligible: false, reasons: [rank]}
- name: level 10 needs no service
  facts: {level: 10, senior_years: 0}
  outputs: {granted: true, eligible: true, reasons: []}
- name: rank does not excuse an improvement plan
  facts: {level: 10, improvement_plan: true}
  outputs: {granted: false, eligible: false, reasons: [performance]}
- name: other leave is left
  facts: {other_leave_left: true}
  outputs: {granted: false, eligible: false, reasons: [other_leave]}
- name: it overlaps other leave
  facts: {overlaps_other_leave: true}
  outputs: {granted: false, eligible: true, reasons: [overlap]}
- name: 6 days
  facts: {days: 6}
  outputs: {granted: false, eligible: true, reasons: [too_short]}
- name: 7 days
  facts: {days: 7}
  outputs: {granted: true, eligible: true, reasons: []}
- name: 84 days
  facts: {days: 84, days_in_12_months: 84}
  outputs: {granted: true, eligible: true, reasons: []}
- name: 85 days
  facts: {days: 85, days_in_12_months: 85}
  outputs: {granted: false, eligible: true, reasons: [too_long, yearly_limit]}
- name: 85 days within 12 months
  facts: {days_in_12_months: 85}
  outputs: {granted: false, eligible: true, reasons: [yearly_limit]}
- name: not sent through MyHR
  facts: {sent_through_myhr: false}
  outputs: {granted: false, eligible: true, reasons: [channel]}
- name: 14 days' notice
  facts: {notice_days: 14}
  outputs: {granted: true, eligible: true, reasons: []}
- name: 13 days' notice
  facts: {notice_days: 13}
  outputs: {granted: false, eligible: true, reasons: [notice]}
- name: evidence without an emergency
  facts: {notice_days: 13, emergency_evidence: true}
  outputs: {granted: false, eligible: true, reasons: [notice]}
- name: an emergency needs no notice
  facts: {emergency: true, emergency_evidence: true, assessed_by: senior_leader, notice_days: 0}
  outputs: {granted: true, eligible: true, reasons: []}
- name: unless there is no evidence of it
  facts: {emergency: true, emergency_evidence: false, assessed_by: senior_leader, notice_days: 13}
  outputs: {granted: false, eligible: true, reasons: [notice]}
- name: which does not matter with 14 days' notice
  facts: {emergency: true, emergency_evidence: false, assessed_by: senior_leader, notice_days: 14}
  outputs: {granted: true, eligible: true, reasons: []}
- name: an emergency assessed by the skip-level leader
  facts: {emergency: true, emergency_evidence: true, assessed_by: skip_level_leader}
  outputs: {granted: true, eligible: true, reasons: []}
- name: an emergency assessed by someone else
  facts: {emergency: true, emergency_evidence: true, assessed_by: someone_else}
  outputs: {granted: false, eligible: true, reasons: [assessment]}
- name: an emergency that nobody has assessed
  facts: {emergency: true, emergency_evidence: true, assessed_by: nobody}
  outputs: {granted: false, eligible: true, reasons: [assessment]}
- name: documents are outstanding
  facts: {documents: outstanding}
  outputs: {granted: false, eligible: true, reasons: [documents]}
- name: documents are provided
  facts: {documents: provided}
  outputs: {granted: true, eligible: true, reasons: []}
- name: a closed period
  facts: {closed_period: true}
  outputs: {granted: false, eligible: true, reasons: [closed_period]}
- name: a closed period, even in an emergency
  facts: {emergency: true, emergency_evidence: true, assessed_by: senior_leader, closed_period: true}
  outputs: {granted: false, eligible: true, reasons: [closed_period]}
- name: the company declines
  facts: {company_agrees: false}
  outputs: {granted: false, eligible: true, reasons: [declined]}

# What comes with it
- name: half pay, and the usual terms
  outputs: {pay_pct: 50, terms: [bonus_deferred, insured, return_not_guaranteed, salary_change_deferred,
    salary_review, vesting_paused]}
- name: no pay and no terms without the leave
  facts: {company_agrees: false}
  outputs: {pay_pct: null, terms: []}
- name: 6 days come out of time off
  facts: {days: 6}
  outputs: {use_time_off: true}
- name: 7 days do not
  facts: {days: 7}
  outputs: {use_time_off: false}
- name: insured for 90 days
  facts: {days_away: 90}
  outputs: {terms: [bonus_deferred, insured, return_not_guaranteed, salary_change_deferred, salary_review,
    vesting_paused]}
- name: and no longer
  facts: {days_away: 91}
  outputs: {terms: [bonus_deferred, conversion_possible, insurance_ends, insured, return_not_guaranteed,
    salary_change_deferred, salary_review, vesting_paused]}
- name: 3 unpaid months keep the awards
  facts: {unpaid_months: 3}
  outputs: {terms: [bonus_deferred, insured, return_not_guaranteed, salary_change_deferred, salary_review,
    vesting_paused]}
- name: any more loses them
  facts: {unpaid_months: 3.01}
  outputs: {terms: [awards_cancelled, bonus_deferred, insured, return_not_guaranteed,
    salary_change_deferred, salary_review, vesting_paused]}
- name: an early return at 14 days' notice
  facts: {return_notice_days: 14}
  outputs: {may_return_early: true}
- name: not at 13
  facts: {return_notice_days: 13}
  outputs: {may_return_early: false}
- name: unless the manager agrees
  facts: {return_notice_days: 13, early_return_approved: true}
  outputs: {may_return_early: true}

# What holds whatever the facts
- name: leave is for the eligible, and lasts 1 to 12 weeks
  facts: &unknown {full_time: null, weekly_hours: null, level: null, senior_years: null, improvement_plan: null,
    disciplinary_penalty: null, other_leave_left: null, overlaps_other_leave: null, days: null,
    days_in_12_months: null, sent_through_myhr: null, notice_days: null, emergency: null,
    emergency_evidence: null, assessed_by: null, documents: null, closed_period: null, company_agrees: null,
    days_away: null, unpaid_months: null, return_notice_days: null, early_return_approved: null}
  claim: granted implies eligible and days >= 7 and days <= 84
  verdict: valid
- name: short notice takes a proven emergency
  facts: *unknown
  claim: granted and notice_days < 14 implies emergency and emergency_evidence
  verdict: valid
