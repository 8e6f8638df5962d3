format: 1
cases:
- name: an owner reads what is not shared
  facts: {user: user_3, doc: notes}
  outputs: {allowed: true}
- name: a team above, and a folder above
  facts: {user: user_1, doc: handbook}
  claim: allowed
  verdict: valid
  cites_rules: [teams, folders, sharing, blocking]
- name: another team's document
  facts: {user: user_3, doc: salaries}
  outputs: {allowed: false}
- name: a folder is no document
  facts: {user: user_2, doc: accounts}
  outputs: {allowed: false}
- name: a blocked user reads nothing
  facts: {user: user_4}
  claim: allowed
  verdict: invalid
- name: blocking wins over owning
  data: {blocked: [{user: user_3}]}
  facts: {user: user_3, doc: notes}
  outputs: {allowed: false}
- name: teams in a circle share their members
  data:
    subteam: [[platform, finance], [finance, platform]]
  facts: {user: user_3, doc: salaries}
  outputs: {allowed: true}
- name: nothing is shared, and nobody is in a team
  data: {member: [], shared_with: []}
  facts: {user: user_1, doc: budget}
  outputs: {allowed: false}
- name: it depends on the document
  facts: {user: user_1}
  claim: allowed
  verdict: open
  missing: [doc]
