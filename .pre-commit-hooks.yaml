# The hooks have the same dependencies, so that they share one environment.
- id: asppolicy-fmt
  name: asppolicy fmt
  description: Lay out policies in one style.
  entry: asppolicy fmt
  language: python
  additional_dependencies: [".[numbers]"]
  files: \.lp$
- id: asppolicy-lint
  name: asppolicy lint
  description: Lint each policy that a changed file is part of.
  entry: asppolicy lint --changed
  language: python
  additional_dependencies: [".[numbers]"]
  files: \.(lp|srg)$
  require_serial: true
- id: asppolicy-test
  name: asppolicy test
  description: Run every case file in the repository.
  entry: asppolicy test
  args: ["."]
  language: python
  additional_dependencies: [".[numbers]"]
  files: \.(lp|srg|cases\.yaml|csv|jsonl|parquet|xlsx)$
  pass_filenames: false
