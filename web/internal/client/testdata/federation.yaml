# Added to the usual one. Nothing starts at campus or at lab while a test runs.
sites:
  - name: south
    driver: manual
    time_zone: America/Chicago
    data: {roots: [/data]}
  - name: campus
    driver: slurm
    slurm: {command_prefix: ["true"], dry_run: true}
    logins: {member@example.org: guest}
    hosts: [{names: "c[1-2]", cores: 1, memory: 1GiB}]
  - name: lab
    driver: local
    local: {user: nobody, worker: elsewhere}
    images: {cache: 64MiB}
    hosts: [{names: "l[1-2]", cores: 1, memory: 1GiB}]
datasets: [{name: wing-scans, size: 1GiB, replicas: [{site: south, path: /data/wing-scans}]}]
images: [{name: solver-os, source: IMAGE}]
applications: [{name: primes, parameters: [{name: width, default: "10"}], command: ["true"]}]
communities:
  - name: physics
    admins: [lead@example.org]
    members: [member@example.org]
    contracts:
      - {name: physics-gold, tier: gold}
      - {name: physics-bronze, tier: bronze}
