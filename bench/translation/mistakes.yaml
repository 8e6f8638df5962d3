# Each run plants its mistakes in every draft. `words` find the sentence, and `plant` says what is changed:
# the input whose limit is moved or whose exception is dropped, with the bare number for a unit; or the table
# that is read in place of another. `facts` give `output` the value `right`, which is model-labelled.
- - {kind: boundary, words: at least 21, plant: [driver_age_years], output: driver_qualifies, facts: {driver_age_years: 21}, right: true}
  - {kind: boundary, words: no more than 300, plant: [distance_km], output: mileage_free, facts: {distance_km: 300}, right: true}
  - {kind: boundary, words: exceeds EUR 750, plant: [damage], output: report_needed, facts: {damage: 750}, right: false}
  - {kind: unit, words: two years, plant: [licence_months, 2], output: second_driver_qualifies, facts: {licence_months: 12}, right: false}
  - {kind: unit, words: at least 2 days, plant: [notice_hours, 2], output: cancelling_free, facts: {notice_hours: 24}, right: false}
  - {kind: exception, words: business account, plant: [business_account], output: young_surcharge, facts: {driver_age_years: 22, business_account: true}, right: "0.00"}
  - {kind: exception, words: fuel was prepaid, plant: [fuel_prepaid], output: refuelling_fee, facts: {tank_percent: 10, fuel_prepaid: true}, right: "0.00"}
  - {kind: exception, words: off the road, plant: [driven_off_road], output: replacement_provided, facts: {broke_down: true, driven_off_road: true}, right: false}
  - {kind: table, words: on a weekday, plant: [weekday_rate_table, weekend_rate_table], output: weekday_rate, facts: {van_class: tipper}, right: "91.00"}
  - {kind: table, words: at the weekend, plant: [weekend_rate_table, weekday_rate_table], output: weekend_rate, facts: {van_class: tipper}, right: "98.00"}
- - {kind: boundary, words: more than 14 days, plant: [hire_days], output: discount, facts: {hire_days: 14, quoted_price: 500}, right: "0.00"}
  - {kind: boundary, words: 5 cm or more, plant: [scratch_cm], output: scratch_charged, facts: {scratch_cm: 5}, right: true}
  - {kind: unit, words: three weeks, plant: [booked_ahead_days, 3], output: may_go_abroad, facts: {booked_ahead_days: 10}, right: false}
  - {kind: unit, words: more than 3 years, plant: [membership_months, 3], output: upgrade_offered, facts: {membership_months: 12}, right: false}
  - {kind: unit, words: 2 hours late, plant: [late_minutes, 2], output: late_fee, facts: {late_minutes: 60}, right: "0.00"}
  - {kind: exception, words: owe us money, plant: [owes_money], output: voucher_earned, facts: {earlier_hires: 9, owes_money: true}, right: false}
  - {kind: exception, words: another party, plant: [other_party_at_fault], output: handling_fee, facts: {damage: 100, other_party_at_fault: true}, right: "0.00"}
  - {kind: table, words: The deposit is, plant: [deposit_table, insurance_excess_table], output: deposit, facts: {van_class: tipper}, right: "650.00"}
  - {kind: table, words: The excess is, plant: [insurance_excess_table, delivery_table], output: excess, facts: {van_class: tipper}, right: "1200.00"}
  - {kind: table, words: Delivery of the van, plant: [delivery_table, deposit_table], output: delivery_fee, facts: {van_class: tipper}, right: "47.00"}
