version: "2"

run:
  build-tags: [tutorial, stack, mcp, model, dist]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - crypto/rand.Read # never fails
    staticcheck:
      checks: [all, -ST1000, -ST1003, -QF1008]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/writ-ledger/writ]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
