capacity: 4
services:
  - {name: database, engineers: 3, soak: 1, risky: true}
  - {name: queue, engineers: 2, soak: 0, risky: false}
  - {name: accounts, engineers: 2, soak: 0, risky: true}
  - {name: billing, engineers: 3, soak: 0, risky: true}
  - {name: search, engineers: 2, soak: 0, risky: false}
  - {name: website, engineers: 1, soak: 0, risky: false}
depends:
  - {service: accounts, needs: database}
  - {service: search, needs: database}
  - {service: billing, needs: accounts}
  - {service: billing, needs: queue}
  - {service: website, needs: billing}
  - {service: website, needs: search}
freezes:
  - {first: 4, last: 5, total: true}
