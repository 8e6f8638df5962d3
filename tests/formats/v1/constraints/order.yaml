format: 1
instruction: "Reply with an order, in JSON."
split_by: scripted
formula: short or shape
constraints:
- id: short
  summary: The note is short.
  quote: an order
  scope: "$.note"
  check: words
  at_most: 5
- id: place
  soft: true
  check: contains
  keywords:
  - "café"
- id: shape
  check: json_schema
  schema:
    type: object
    required:
    - note
- id: host
  check: json_schema
  schema:
    properties:
      host:
        format: hostname
        nullable: true
- id: tone
  fallback: no checker fits
  check: judge
  criterion: The tone is polite.
