# Small, so that bookings get in each other's way. Nothing that it names is ever run or reached.
operators: [operator@example.org]

sites:
  - name: north
    time_zone: Europe/Berlin
    operators: [manager@example.org]
    queue: joint
    uplink: 1Gb/s
    grace: 20s
    data: &staging {folder: /scratch, space: 5GB, read_rate: 1GB, ahead: 10m, keep: 2h, transfer: [copy, "{source}", "{target}"]}
    hosts:
      - {names: "n[1-6]", cores: 8, memory: 32GiB, numa_nodes: 2, speed: 1.5}
      - {names: "g[1-2]", cores: 16, memory: 64GiB, gpus: 2, gpu_model: A100}
  - name: south
    time_zone: America/Chicago
    queue: joint
    boot_time: 30s
    lending: {max_hosts: 4}
    hosts: [{names: "s[1-5]", cores: 8, memory: 32GiB}]
  - name: lab
    driver: local
    local: {user: guest}
    queue: conservative
    data: *staging
    images: {cache: 8KiB, ahead: 10m}
    headroom: {hosts: [l5], max_length: 20m}
    idle: {after: 6m}
    reaches: [cloud, cluster]
    hosts: [{names: "l[1-5]", cores: 4, memory: 16GiB}]
  - name: cloud
    driver: openstack
    openstack: {cloud: simulated}
    queue: easy
    boot_time: 10s
    overcommit: 2
    data: *staging
    images: {cache: 8KiB, ahead: 10m, at_once: 2, forecast: true}
    migration: {automatic: true, for: 1m}
    hosts: [{names: "c[1-6]", cores: 8, memory: 32GiB, numa_nodes: 2}]
  - name: cluster
    driver: slurm
    slurm: {poll_every: 5m}
    data: *staging
    logins: &logins {lead@example.org: lead, member@example.org: member, head@example.org: head, other@example.org: other}
    hosts: [{names: "k[1-6]", cores: 4, memory: 16GiB}]
  - name: shared
    driver: slurm
    slurm: {poll_every: 5m, cannot_reserve: true, claim_ahead: 5m, claim_wait: 5s}
    logins: *logins
    hosts: [{names: "u[1-4]", cores: 4, memory: 16GiB}]

pools:
  - name: solver
    kind: licence
    size: 8
    licence_server: {address: 27000@licences.example.org, feature: FLOW, command: [lmstat], every: 5m}
  - {name: docking, kind: licence, size: 4, entitled: {biology: all, physics: 2}}
  - {name: wind-tunnel, kind: instrument, site: south, size: 1, hours: Mon-Sun 01:00-23:30, set_up: 3m, clear_down: 2m}
  - {name: microscope, kind: instrument, site: north, size: 1, needs_approval: true}
  - {name: confocal, kind: instrument, site: north, size: 1, training: true, check_in_within: 3m, shortest: 5m}
  - {name: south-north, kind: link, between: [south, north], size: 800}
  - {name: south-lab, kind: link, between: [south, lab], size: 400}
  - {name: south-cloud, kind: link, between: [south, cloud], size: 800}
  - {name: north-cloud, kind: link, between: [north, cloud], size: 200}
  - {name: north-cluster, kind: link, between: [north, cluster], size: 800}

datasets:
  - {name: scans, size: 2GB, public: true, replicas: [{site: south, path: /data/scans}]}
  - {name: meshes, size: 2GB, public: true, replicas: [{site: south, path: /data/meshes}, {site: north, path: /data/meshes}]}
  - {name: genomes, size: 2GB, public: true, erase: true, replicas: [{site: south, path: /data/genomes}]}

applications:
  - {name: elastic, elastic: true, startup: 5s, master: {run: master}, worker: {run: worker}, busy: busy, connect: {port: "{{port}}"}}
  - {name: batch, worker: {run: work}}
  - {name: ranks, together: true, startup: 10s, worker: {run: rank}}

communities:
  - name: physics
    admins: [lead@example.org]
    members: [member@example.org]
    contracts:
      - name: physics-bronze
        tier: bronze
        budget: 20000
        prices: &prices {core_hour: 0.7, gpu_hour: 3, pool_hour: {solver: 3, docking: 2, wind-tunnel: 40, microscope: 60, confocal: 30, south-north: 0.002}}
        steering: {rebate: 30}
      - name: physics-silver
        default: true
        budget: 20000
        prices: *prices
        steering: {window_discount: 10, cancel_fee: 25, cancel_within: 20m}
        guarantees: {start_within: 2m, penalty: 10}
      - name: physics-gold
        tier: gold
        budget: 20000
        prices: *prices
        steering: {gap_surcharge: 20, gap_under: 15m, window_discount: 15, idle_discount: 10}
        guarantees: {start_within: 1m, spread_within: 1m, availability: 99.5, deadline: true, penalty: 30}
  - name: biology
    admins: [head@example.org]
    members: [other@example.org]
    contracts:
      - {name: biology-bronze, tier: bronze, prices: *prices}
      - {name: biology-silver, default: true, prices: *prices, data: {erase: true}}
      - {name: biology-gold, tier: gold, prices: *prices, guarantees: {availability: 90, penalty: 50, joint_cost_on: each-provider}}
