version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - errorlint
    - intrange
    - lll
    - misspell
    - modernize
    - nilerr
    - unconvert
    - usetesting
  settings:
    lll:
      line-length: 140
      tab-width: 4
  exclusions:
    presets:
      - std-error-handling
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
