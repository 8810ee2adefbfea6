version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - errorlint
    - intrange
    - misspell
    - modernize
    - nilerr
    - unconvert
    - usetesting
  exclusions:
    presets:
      - std-error-handling
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
