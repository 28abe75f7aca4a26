operators: [operator@example.org]
operator_groups: [/operators]
unit: EUR
limits: {ahead: 100 days}
sites:
  - name: cluster
    description: "null"
    driver: slurm
    time_zone: Europe/Berlin
    boot_time: 10s
    uplink: 10Gb/s
    grace: 2m
    operators: [site@example.org]
    operator_groups: ["/site: staff"]
    applications: []
    setup: "  module load x \n\tsecond line\n"
    private_network: true
    login_host: login.example.org
    proxy_command: [ssh, -W, "{host}:{port}", "~", ""]
    login_claim: preferred_username
    logins: {member@example.org: member}
    reaches: [cloud]
    lending: {communities: [physics], max_hosts: 2, max_length: 48h, notice: 1h}
    headroom: {hosts: "n[1-2]", max_length: 1h}
    idle: {after: 30m}
    slurm:
      conf: /etc/slurm/slurm.conf
      command_prefix: [ssh, login]
      partitions: [batch]
      licences: {solver: ansys}
      poll_every: 20s
      dry_run: true
      reserve_only: true
      helper: /usr/libexec/berth-job
      accounts: {physics-gold: phys}
      qos: {physics-gold: high}
      tiers: {gold: {partition: fast, qos: high, nice: 5}, bronze: {}}
      email: "{login}@example.org"
      follow_accounts: true
      skip_accounts: [root]
      charge_outside_jobs: true
    data: {command_prefix: [ssh, login], address: "login:", roots: [/data], transfer: [rsync, "{source}", "{target}"], folder: /scratch, space: 1TiB, keep: 1h}
    hosts:
      - {names: "n[1-3]", cores: 8, memory: 500GB, cpu_model: EPYC, speed: 1.5, network: 25Gb/s, fabric: infiniband, subnet: a, numa_nodes: 2, labels: [ssd]}
  - {name: campus, driver: slurm, slurm: {cannot_reserve: true, claim_ahead: 20m, claim_wait: 1m}}
  - name: cloud
    driver: libvirt
    overcommit: 1.15
    queue: joint
    libvirt: {domain_type: qemu, network: default, ready_text: "login:", share_data: true, floor: true, discover: ["qemu+ssh://h9/system"]}
    images: {bandwidth: 500Mb/s, forecast: false, relay: [ssh, "root@{host}"]}
    migration: {automatic: true}
    hosts:
      - {names: "h[1-2]", cores: 4, memory: 8GiB, gpus: 1, gpu_model: A100, gpu_addresses: ["0000:3b:00.0"], fabric: infiniband, fabric_address: "0000:5e:00.1", uri: "qemu+ssh://root@{host}.example.org/system"}
      - {names: h3, cores: 4, memory: 8GiB, uri: "qemu:///system"}
  - {name: bridged, driver: libvirt, libvirt: {bridge: br0}}
  - {name: confined, driver: libvirt, libvirt: {outbound: true}}
  - {name: nova, driver: openstack, openstack: {cloud: a, clouds_file: /etc/clouds.yaml, network: net, security_group: ssh, fabric_alias: ib}}
  - {name: lab, driver: local, local: {user: apps, worker: one}}
  - {name: old, retired: true}
pools:
  - name: solver
    kind: licence
    size: 20
    expires: 2028-01-31
    valid_sites: [cluster]
    entitled: {physics: 4, biology: all}
    licence_server: {address: 27000@licences, seats: enforced, command: [lmstat, -a]}
  - {name: line, kind: link, size: 1000, between: [cloud, cluster]}
  - {name: scope, kind: instrument, site: lab, size: 1, hours: Mon-Fri 08:00-18:00, set_up: 5m, clear_down: 5m, needs_approval: true, training: true,
     contact: Room 1, check_in_within: 15m, shortest: 30m, grid: 15m, closed_days: [2027-12-24..2027-12-31], questions: [Cost code]}
applications:
  - {name: nap, command: [sleep, "60"], unguarded: true, computing_share: 0.5, task_bandwidth: 10Mb/s, together: true, workers_first: true}
  - name: studio
    parameters: [{name: size, description: How large, default: "1"}, {name: file, required: true}]
    needs: [rserver]
    master: {run: exec rserver, ready: echo port=1, stop: "true"}
    worker: {run: sleep 1}
    elastic: true
    startup: 5s
    busy: "false"
    connect: {url: "{{address}}"}
    links: [{name: studio}]
images: [{name: tiny, source: tiny.qcow2, community: physics, classes: [4c-8GiB], licence: solver, login: debian}]
datasets:
  - {name: run, size: 1GB, owner: physics, readers: [biology], forbidden_sites: [nova], erase: true, replicas: [{site: cluster, path: /data/run}]}
templates: [{name: year, months: 12}]
communities:
  - {name: biology, retired: true, contracts: [{name: biology-old}]}
  - name: physics
    contact: Ask the lead
    admins: [lead@example.org]
    admin_groups: [/physics/admins]
    members: [member@example.org]
    member_groups: [/physics]
    quotas:
      community: {cores: 100, gpus: 0, pools: {solver: 2}}
      default: {credits: 10.5, core_hours: 100, period: week, longest: 2 days, ahead: 36h, open: 5, approve_above_credits: 1, approve_above_core_hours: 2, approve_within: 1h}
      member@example.org: {open: 9, expires: 2027-06-30}
    contracts:
      - name: physics-gold
        tier: gold
        default: true
        start: 2027-01-01
        end: 2027-12-31
        budget: 100
        sites: [cluster]
        hours: Sat-Sun
        frozen_images: [tiny]
        data: {forbidden_sites: [nova], erase: true}
        prices: {core_hour: 1, gpu_hour: 2, pool_hour: {solver: 3}}
        steering: {gap_surcharge: 1, window_discount: 2, idle_discount: 3, cancel_fee: 4, rebate: 5}
        guarantees: {start_within: 1m, spread_within: 1m, availability: 99.5, deadline: true, penalty: 10, joint_cost_on: each-provider}
