version: "2"
run:
  build-tags: [full, bench, guests]
  allow-parallel-runners: true
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/berth-portal/berth]
  exclusions:
    paths: [_templ\.go$]
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
    - gochecknoinits
    - gocognit
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    gocognit:
      min-complexity: 25
    misspell:
      ignore-rules: [licence]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: var-naming
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|Tick)$
          msg: services and pure packages are handed their time
    # Imports point one way. Tests may reach further, to build what they need.
    depguard:
      rules:
        models:
          files: ["${base-path}/models/*.go", "!$test"]
          deny:
            - {pkg: github.com/berth-portal/berth, desc: models imports nothing of ours}
        store:
          files: ["${base-path}/models/store/**", "!$test"]
          list-mode: lax
          allow: [github.com/berth-portal/berth/models]
          deny:
            - {pkg: github.com/berth-portal/berth, desc: the store knows only models}
        queries:
          files: ["!${base-path}/models/store/**", "!$test"]
          deny:
            - {pkg: gorm.io, desc: queries live in models/store}
        must:
          files: ["!${base-path}/**/*test/*.go", "!$test"]
          deny:
            - {pkg: github.com/berth-portal/berth/models/must, desc: only tests may stop at an error in this way}
        pure:
          files: ["${base-path}/scheduler/{pure,formats}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/berth-portal/berth/models$
            - github.com/berth-portal/berth/scheduler/formats
            - github.com/berth-portal/berth/scheduler/pure
          deny:
            - {pkg: github.com/berth-portal/berth, desc: pure packages import only each other and models}
            - {pkg: database, desc: pure packages have no database}
            - {pkg: net, desc: pure packages have no network}
            - {pkg: os, desc: pure packages are handed their readers}
            - {pkg: github.com/jonboulle/clockwork, desc: pure packages have no clock}
        quote:
          files: ["${base-path}/scheduler/booking/quote/**", "!$test"]
          list-mode: lax
          allow: [github.com/berth-portal/berth/models$, github.com/berth-portal/berth/scheduler/pure, github.com/berth-portal/berth/scheduler/formats]
          deny:
            - {pkg: github.com/berth-portal/berth, desc: "quote decides on the view that it is handed, and writes nothing"}
        calendar:
          files: ["${base-path}/scheduler/calendar/**", "!$test"]
          list-mode: lax
          allow: [github.com/berth-portal/berth/scheduler/pure]
          deny:
            - {pkg: github.com/berth-portal/berth/scheduler, desc: the calendar knows nothing of what is being decided}
        record:
          files: ["${base-path}/scheduler/booking/record/**", "!$test"]
          deny:
            - {pkg: github.com/berth-portal/berth/scheduler/booking$, desc: the commands are above what records them}
        booking:
          files: ["${base-path}/scheduler/booking/**", "!$test"]
          list-mode: lax
          allow: [github.com/berth-portal/berth/scheduler/inventory/pace]
          deny:
            - {pkg: github.com/berth-portal/berth/scheduler/features, desc: features are built on bookings}
            - {pkg: github.com/berth-portal/berth/scheduler/inventory, desc: bookings see the inventory only in the snapshot}
            - {pkg: github.com/berth-portal/berth/scheduler/workers, desc: workers are above bookings}
        duties:
          files: ["${base-path}/scheduler/{workers,inventory}/**", "!$test", "!**/surveytest/*"]
          deny:
            - {pkg: github.com/berth-portal/berth/scheduler/booking$, desc: "duties use booking/record, not a person's commands"}
        nouns:
          files: ["${base-path}/scheduler/{inventory,features}/**", "!${base-path}/**/*test/*.go", "!$test"]
          deny:
            - {pkg: github.com/berth-portal/berth/scheduler/workers, desc: workers are above the services}
            - {pkg: github.com/berth-portal/berth/scheduler/inventory/federation, desc: the federation file is above the nouns in it}
        services:
          files: ["${base-path}/scheduler/**", "!$test"]
          list-mode: lax
          allow: [github.com/berth-portal/berth/models, github.com/berth-portal/berth/scheduler]
          deny:
            - {pkg: github.com/berth-portal/berth, desc: "services know nothing of pages, tasks or wiring"}
        audit:
          files: ["${base-path}/scheduler/audit/**", "!$test"]
          deny:
            - {pkg: github.com/berth-portal/berth/scheduler, desc: the audit shares nothing with the planner}
        drivers:
          files: ["${base-path}/jobs/drivers/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/berth-portal/berth/jobs/drivers/internal
            - github.com/berth-portal/berth/models$
            - github.com/berth-portal/berth/models/must
            - github.com/berth-portal/berth/scheduler/site
          deny:
            - {pkg: github.com/berth-portal/berth, desc: drivers import only scheduler/site and models}
        jobs:
          files: ["${base-path}/jobs/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/berth-portal/berth/jobs
            - github.com/berth-portal/berth/models$
            - github.com/berth-portal/berth/models/must
            - github.com/berth-portal/berth/scheduler
          deny:
            - {pkg: github.com/berth-portal/berth, desc: tasks only deliver to the services}
        handlers:
          files: ["${base-path}/handlers/**", "!$test"]
          deny:
            - {pkg: github.com/berth-portal/berth/web, desc: web wires the handlers}
            - {pkg: github.com/berth-portal/berth/jobs, desc: handlers reach drivers through steps}
            - {pkg: github.com/berth-portal/berth/models/store, desc: handlers go through the services}
        wire:
          files: ["${base-path}/handlers/api/wire/**", "!$test"]
          list-mode: lax
          allow: [github.com/berth-portal/berth/models$, github.com/berth-portal/berth/models/display]
          deny:
            - {pkg: github.com/berth-portal/berth, desc: "the command line imports the wire types, so they know only models"}
        client:
          files: ["${base-path}/web/internal/client/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/berth-portal/berth/handlers/api/wire
            - github.com/berth-portal/berth/models$
            - github.com/berth-portal/berth/scheduler/formats/hostlist
            - github.com/berth-portal/berth/scheduler/formats/sbatch
          deny:
            - {pkg: github.com/berth-portal/berth, desc: the booking commands reach a portal through its API alone}
        views:
          files: ["${base-path}/views/**", "!$test"]
          list-mode: lax
          allow: [github.com/berth-portal/berth/models$, github.com/berth-portal/berth/models/display, github.com/berth-portal/berth/views]
          deny:
            - {pkg: github.com/berth-portal/berth, desc: views know only models}
  exclusions:
    # Generated templ files are held to the import rules, and to nothing else.
    generated: disable
    rules:
      - path: _templ\.go$
        linters: [errcheck, gocognit, govet, ineffassign, misspell, modernize, revive, staticcheck, unconvert, unparam, usetesting]
      - path-except: ^(scheduler|models)/
        linters: [forbidigo]
      - path: _test\.go$
        linters: [forbidigo, gocognit]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
