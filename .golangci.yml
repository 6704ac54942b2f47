version: "2"

run:
  build-tags: [e2e, soak]
  timeout: 10m
  # Wait for another run on this machine, instead of failing.
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errorlint
    - exhaustive
    - forbidigo
    - gocognit
    - gocritic
    - intrange
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - testifylint
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        everywhere:
          deny:
            - {pkg: k8s.io/kubernetes, desc: it is not a library}
            - {pkg: sigs.k8s.io/controller-runtime, desc: use client-go}
        server:
          files: ["**/cmd/nfs-server/**", "**/pkg/server/**", "**/pkg/internal/serverapi/**"]
          deny:
            - {pkg: k8s.io/client-go, desc: serving must not need the API server}
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      forbid:
        - {pattern: '^t\.Skip', msg: a test that cannot run must fail}
    gocognit:
      min-complexity: 25
    misspell:
      ignore-rules: [exportfs]
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      # A test may go on after a failed assertion on an error, to show more.
      disable: [require-error]
  exclusions:
    presets: [std-error-handling]
    rules:
      # The function is a subtest's body, as one given to t.Run is, and no helper.
      - {linters: [thelper], source: 'scenario\.WithEach(Engine|Kind|Server)\(|underOneFault\(|onEachBackend\('}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
