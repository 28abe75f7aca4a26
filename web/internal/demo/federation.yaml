operators: [operator@example.org]

sites:
  - name: north
    description: The main cluster, with a few GPU hosts
    driver: manual
    time_zone: Europe/Berlin
    operators: [site-operator@example.org]
    queue: joint
    uplink: 10Gb/s
    data:
      roots: ["/DEMO_DATA/north/data"]
      folder: "/DEMO_DATA/north/scratch"
      space: 1GiB
      # It stands in for rsync with --bwlimit: a file at a time, at the rate that is held on the link.
      transfer: &copy
        - sh
        - -c
        - |
          into=$2$(basename "$1") && mkdir -p "$into" && for file in "$1"/*; do
            cp "$file" "$into" && sleep "$(wc -c <"$file" | awk -v rate="$3" '{ printf "%.3f", $1 / 1024 / rate }')" || exit
          done
        - copy
        - "{source}"
        - "{target}"
        - "{kib_per_second}"
    hosts:
      - names: n[01-24]
        cores: 32
        memory: 128GiB
        cpu_model: AMD EPYC 7543
        speed: 1.2
        numa_nodes: 2
        network: 25Gb/s
        fabric: infiniband
      - names: g[1-4]
        cores: 64
        memory: 512GiB
        gpus: 4
        gpu_model: A100
        fabric: infiniband
  - name: south
    description: The engineering campus, home of the wind tunnel
    driver: manual
    time_zone: America/Chicago
    queue: joint
    uplink: 2Gb/s
    data: {roots: ["/DEMO_DATA/south/data"], folder: "/DEMO_DATA/south/scratch", space: 1GiB, transfer: *copy}
    hosts:
      - names: s[01-12]
        cores: 16
        memory: 64GiB
      - names: big[1-2]
        cores: 48
        memory: 1TiB
  - name: coast
    description: A small cloud, whose hosts take two minutes to get ready
    driver: manual
    time_zone: Europe/Lisbon
    boot_time: 2m
    data: {folder: "/DEMO_DATA/coast/scratch", space: 256MiB, transfer: *copy}
    overcommit: 2
    hosts:
      - names: c[1-6]
        cores: 48
        memory: 192GiB
        cpu_model: Intel Xeon Gold 6248R
        numa_nodes: 2
        network: 10Gb/s
  - name: lab
    description: This very machine. Applications booked here really run
    driver: local
    time_zone: UTC
    images: {cache: 256MiB}
    data: {folder: "/DEMO_DATA/lab/scratch", space: 64MiB, transfer: *copy}
    applications: [estimate-pi]
    hosts:
      - names: lab[1-4]
        cores: 2
        memory: 2GiB
  - name: classroom
    description: This very machine again, kept for teaching
    driver: local
    time_zone: Europe/Berlin
    applications: [notepad]
    hosts:
      - names: desk[1-2]
        cores: 4
        memory: 4GiB

pools:
  - name: solver
    description: Seats for the flow solver
    kind: licence
    size: 10
    licence_server:
      address: 27000@licences.example.org
      feature: FLOW
      # It stands in for lmstat. The count changes every five minutes.
      command:
        - sh
        - -c
        - |
          echo "licences.example.org: license server UP (MASTER) v11.19.0"
          echo "flowd: UP v11.19.0"
          echo "Users of FLOW:  (Total of 10 licenses issued;  Total of $((1 + $(date +%s) / 300 % 3)) licenses in use)"
  - name: docking
    description: Seats for molecular docking
    kind: licence
    size: 4
    valid_sites: [north, coast]
    entitled: {biology: all, aerodynamics: 1}
  - name: wind-tunnel
    description: Closed-circuit wind tunnel, up to 60 m/s
    kind: instrument
    site: south
    size: 1
    hours: Mon-Fri 06:00-22:00, Sat-Sun 08:00-18:00
    set_up: 30m
    clear_down: 15m
  - name: microscope
    description: Cryo-electron microscope. Say in the booking's name what the sample is
    kind: instrument
    site: north
    size: 1
    needs_approval: true
  - name: confocal
    description: Confocal microscope, for those who have been trained on it
    kind: instrument
    site: north
    size: 1
    hours: Mon-Sun 07:00-21:00
    training: true
    check_in_within: 15m
    shortest: 30m
    grid: 30m
    questions: [Cost code, Sample (optional)]
  - name: north-south
    description: The research network between the two campuses
    kind: link
    between: [north, south]
    size: 10000
  - {name: north-coast, description: The way from the main cluster to the cloud, kind: link, between: [north, coast], size: 1000}
  - {name: south-lab, description: "A slow line, on which a transfer can be watched", kind: link, between: [south, lab], size: 20}

datasets:
  - name: wing-scans
    description: Surface scans of the test wings. The demo's datasets are small, generated files, and are really copied
    size: 24MiB
    owner: aerodynamics
    public: true
    replicas: [{site: south, path: "/DEMO_DATA/south/data/wing-scans"}]
  - name: genomes
    description: Patients' sequences, which must stay in Europe and leave no copies behind
    size: 8MiB
    owner: biology
    forbidden_sites: [south]
    erase: true
    replicas: [{site: north, path: "/DEMO_DATA/north/data/genomes"}]

applications:
  - name: notepad
    description: A page to write on, which opens in your browser as a notebook would
    together: true
    startup: 2s
    master:
      run: exec "$BERTH_PROGRAM" notepad
      ready: '[[ $(<"$BERTH_LOG") =~ port\ ([0-9]+) ]] && echo "port=${BASH_REMATCH[1]}"'
    links: [{name: notepad}]
  - name: estimate-pi
    description: Workers throw darts at a circle, and a master adds up their hits
    needs: [awk]
    elastic: true
    startup: 5s
    master:
      run: |
        cd "$BERTH_DIR" && : >throws && : >estimates || exit
        echo "Waiting for darts"
        while sleep 1; do
          awk '{ darts += $2; hits += $3; if (!seen[$1]++) workers++ }
            END { if (darts) printf "%9.0f darts from %d workers: pi is about %.5f\n", darts, workers, 4 * hits / darts }' throws | tee -a estimates
        done
      ready: '[ -e "$BERTH_DIR/estimates" ] && echo "folder=$BERTH_DIR"'
    worker:
      run: |
        echo "Worker $((BERTH_RANK + 1)) of $BERTH_RANKS, on $BERTH_HOST"
        while awk -v worker="$BERTH_PART-$BERTH_RANK" -v seed="$RANDOM$((RANDOM % 10000))" \
          'BEGIN { srand(seed); for (i = 0; i < 20000; i++) hits += rand()^2 + rand()^2 < 1; print worker, i, hits }' >>"$BERTH_MASTER_FOLDER/throws"; do
          sleep 1
        done
      ready: grep -q "^$BERTH_PART-$BERTH_RANK " "$BERTH_MASTER_FOLDER/throws"
    connect:
      shell: tail -f {{folder}}/estimates
  - name: read-data
    description: Says where the booking's datasets are, and adds up a checksum of each of their files
    needs: [cksum]
    worker:
      run: |
        [ -n "$BERTH_DATASETS" ] || { echo "Choose a dataset to read"; exit 1; }
        echo "$BERTH_DATASETS" | while read -r folder; do echo "Reading $folder" && cd "$folder" && cksum ./* || exit; done
  - name: primes
    description: Counts the primes in a range and ends, as batch work does. Each run of a sweep takes the next range
    needs: [awk]
    parameters: [{name: width, description: How many numbers a range has, default: "300000"}]
    worker:
      run: |
        awk -v width="$BERTH_PARAM_WIDTH" -v run="${BERTH_RUN:-1}" 'BEGIN {
          if (width + 0 < 1) { print "The width must be a positive number"; exit 1 }
          for (n = (run - 1) * width + 1; n <= run * width; n++) { for (d = 2; d * d <= n && n % d; d++); found += n > 1 && d * d > n }
          print found " primes from " (run - 1) * width + 1 " to " run * width }'

templates:
  - name: silver-year
    description: For most groups. A booked start is kept, or a tenth of the price comes back
    tier: silver
    months: 12
    budget: 50000
    prices: &silver-prices {core_hour: 0.1, gpu_hour: 2, pool_hour: {solver: 3, docking: 2, wind-tunnel: 40, microscope: 60, confocal: 25, north-south: 0.002}}
    steering: &silver-steering {window_discount: 10}
    guarantees: &silver-guarantees {start_within: 5m, penalty: 10}
  - name: gold-campaign
    description: For measurements that cannot be repeated, with hosts and instruments together
    tier: gold
    months: 3
    budget: 20000
    prices: &gold-prices {core_hour: 0.15, gpu_hour: 3, pool_hour: {solver: 3, docking: 2, wind-tunnel: 40, microscope: 60, confocal: 25, north-south: 0.002}}
    steering: &gold-steering {gap_surcharge: 20, window_discount: 15, idle_discount: 10, cancel_fee: 25}
    guarantees: &gold-guarantees {start_within: 1m, spread_within: 2m, availability: 99.5, deadline: true, penalty: 30}
  - name: nights-and-weekends
    description: Cheaper hosts, for work that can wait until the evening
    tier: silver
    months: 6
    budget: 20000
    prices: {<<: *silver-prices, core_hour: 0.06}
    hours: Mon-Fri 19:00-07:00, Sat-Sun, Mon 00:00-07:00
    time_zone: Europe/Berlin

communities:
  - name: aerodynamics
    description: Wings and turbines, simulated and then measured
    contact: Write to lead@example.org and say what you work on.
    admins: [lead@example.org]
    members: [member@example.org]
    contracts:
      - name: aerodynamics-silver
        tier: silver
        default: true
        budget: 60000
        prices: *silver-prices
        steering: *silver-steering
        guarantees: *silver-guarantees
      - name: aerodynamics-gold
        tier: gold
        budget: 20000
        prices: *gold-prices
        steering: *gold-steering
        guarantees: *gold-guarantees
      - name: aerodynamics-bronze
        tier: bronze
        budget: 10000
        prices: {<<: *silver-prices, core_hour: 0.03, gpu_hour: 0.6}
        steering: {rebate: 50}
  - name: biology
    description: Genomes and protein structure
    contact: Write to biology-lead@example.org, with your supervisor in copy.
    admins: [biology-lead@example.org]
    members: [other@example.org]
    contracts:
      - name: biology-silver
        tier: silver
        default: true
        budget: 60000
        prices: *silver-prices
        steering: *silver-steering
        guarantees: *silver-guarantees
  - name: climate
    description: Regional weather and ocean models
    contact: Write to climate-lead@example.org.
    admins: [climate-lead@example.org]
    contracts:
      - name: climate-gold
        tier: gold
        default: true
        prices: *gold-prices
