# Four weeks at three days' notice, for an emergency. Nobody has said whether there is evidence of it.
full_time: true
weekly_hours: 40
level: 7
senior_years: 12.5
improvement_plan: false
disciplinary_penalty: false
other_leave_left: false
overlaps_other_leave: false
days: 28
days_in_12_months: 28
sent_through_myhr: true
notice_days: 3
emergency: true
assessed_by: skip_level_leader
documents: not_requested
closed_period: false
company_agrees: true
