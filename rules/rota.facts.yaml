days: 7
staff:
  - {senior: true, nights: true, most_shifts: 5}
  - {senior: true, nights: false, most_shifts: 5}
  - {senior: false, nights: true, most_shifts: 5}
  - {senior: false, nights: true, most_shifts: 4}
  - {senior: true, nights: true, most_shifts: 4}
cover:
  - {shift: early, nurses: 1, seniors: 1}
  - {shift: late, nurses: 1, seniors: 0}
  - {shift: night, nurses: 1, seniors: 0}
leave:
  - {nurse: 1, first: 1, last: 2}
wishes:
  - {nurse: 2, day: 6, weight: 3}
  - {nurse: 3, day: 6, weight: 2}
  - {nurse: 4, day: 6, weight: 1}
  - {nurse: 5, day: 7, weight: 2}
