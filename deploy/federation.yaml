# An example to begin from. Apply it, as often as you like, with:
#   berth admin apply federation.yaml
# docs/operators/federation-file.md describes every key.

operators: [operator@example.org]
operator_groups: [/computing/berth-operators]

sites:
  - name: north
    description: The main cluster. Log in at north.example.org during your booking.
    driver: manual
    time_zone: Europe/Berlin
    boot_time: 5m
    operators: [north-operator@example.org]
    hosts:
      - names: n[001-064]
        cores: 128
        memory: 512GiB
        cpu_model: EPYC 7763
        labels: [infiniband]
      - names: g[1-4]
        cores: 64
        memory: 1TiB
        gpus: 4
        gpu_model: A100

  - name: workshop
    description: Runs short applications on the worker's own machine.
    driver: local
    time_zone: Europe/Berlin
    local:
      user: berth-apps # an account that the worker may sudo to
    hosts:
      - names: w[1-2]
        cores: 4
        memory: 8GiB

pools:
  - name: solver
    description: Seats of the flow solver.
    kind: licence
    size: 20
  - name: wind-tunnel
    kind: instrument
    site: north
    size: 1

applications:
  - name: hello
    description: Says where it runs, and waits for the booking's end.
    command: [sh, -c, 'echo "Rank $BERTH_RANK on $BERTH_HOST"; exec sleep infinity']

communities:
  - name: physics
    description: Fluid dynamics and particle physics.
    contact: Write to lead@example.org to join.
    admins: [lead@example.org]
    members: [member@example.org]
    member_groups: ["urn:geant:example.org:group:physics"]
    contracts:
      - name: physics-silver
        tier: silver
        default: true
        # end: 2030-12-31
        budget: 500000
        prices:
          core_hour: 1
          gpu_hour: 20
          pool_hour: {solver: 5, wind-tunnel: 300}
