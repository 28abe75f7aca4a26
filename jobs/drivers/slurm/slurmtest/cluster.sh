#!/usr/bin/env bash
# Runs a private Slurm cluster on loopback, in a temporary folder, and prints that folder.
# It then obeys the lines "down" and "up" for the controller, and "accounting-down" and "accounting-up",
# and removes it all, jobs included, when standard input closes.
#
#   cluster.sh bare|accounting|centre|class NODES EXTRA_CONFIGURATION SLURM_FOLDER
#
# cluster.go says what each kind has. SLURM_FOLDER is one from fetch.sh, or empty for this machine's Slurm.
# Each cluster has its own MUNGE key and its own block of ports, so several can run side by side.
set -euo pipefail
# A daemon that crashes would leave its memory in the source tree.
ulimit -c 0
kind=$1 nodes=$2 extra=$3 slurm=$4
operator=berth-service
students=()
if [ "$kind" = class ]; then kind=centre students=(berth-student{1..30}); fi
members=(berth-{member,outsider,ml,capped,short,none} "${students[@]}")

die() { echo "$*" >&2; exit 1; }
listening() { (: <>"/dev/tcp/$address/$1") 2>/dev/null; }
# A process ID may have passed to another program, and a zombie has no command line.
alive() { grep -qsaF -- "$dir/" "/proc/$1/cmdline"; }

spawn() {
  local name=$1
  shift
  setsid "$@" </dev/null >>"$dir/log/$name.out" 2>&1 {ports}>&- &
  echo $! >"$dir/pids/$name"
}

await() {
  local deadline=$((SECONDS + 180))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || die "timed out waiting for $*: $(tail -n 5 "$dir"/log/*.out)"
    sleep 0.05
  done
}

halt() {
  local signal=$1 file pid
  shift
  for file; do
    [ -f "$file" ] || continue
    pid=$(<"$file")
    if alive "$pid"; then kill "-$signal" "$pid"; fi
    while alive "$pid"; do sleep 0.02; done
    rm "$file"
  done
}

# The accounts stay, since another cluster may be using them.
add_accounts() {
  # A login shell sets its own PATH, which must lead to the cluster's version of Slurm.
  # shellcheck disable=SC2016
  local account profile='[ ! -r "${SLURM_CONF%/*}/env" ] || . "${SLURM_CONF%/*}/env"'
  for account in "$operator" "${members[@]}"; do
    id "$account" >/dev/null 2>&1 || useradd --create-home --shell /bin/bash --password '*' "$account"
    grep -qsxF "$profile" "/home/$account/.profile" || echo "$profile" >>"/home/$account/.profile"
  done
}

# The block is below the ports that the kernel hands out, and is ours for as long as the lock is.
take_ports() {
  for ((port = 21000; port < 31000; port += 100)); do
    exec {ports}>"/tmp/berth-slurm-$port.lock"
    if flock --nonblock "$ports" && ! listening "$port" && ! listening $((port + 1)); then return; fi
    exec {ports}>&-
  done
  die "no ports are free"
}

# node NAMES FIRST LAST has those nodes listen on the ports so far above the first.
node() { echo "NodeName=$1 NodeHostname=$(hostname -s) NodeAddr=$address Port=[$((port + $2))-$((port + $3))]"; }

configure() {
  cat <<CONF
ClusterName=centre
${slurm:+PluginDir=$slurm/plugins}
SlurmctldHost=$(hostname -s)($address)
SlurmctldPort=$port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$dir/munge.sock
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool/%n
SlurmctldPidFile=$dir/state/slurmctld.pid
SlurmdPidFile=$dir/spool/%n.pid
SlurmctldLogFile=$dir/log/slurmctld.log
SlurmdLogFile=$dir/log/%n.log
PlugStackConfig=$dir/plugstack.conf
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerType=sched/backfill
SchedulerParameters=sched_interval=1,bf_interval=2,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=2
Licenses=matlab:10,ansys:4
NodeName=DEFAULT Sockets=1 CoresPerSocket=8 ThreadsPerCore=1 RealMemory=16000
$(node "n[1-$nodes]" 1 "$nodes")
CONF
  if [ "$kind" = bare ]; then echo SelectTypeParameters=CR_Core; else configure_accounting; fi
  if [ "$kind" = centre ]; then configure_centre; else echo "PartitionName=main Nodes=n[1-$nodes] Default=YES MaxTime=INFINITE"; fi
  echo "$extra"
}

configure_accounting() {
  cat <<CONF
SelectTypeParameters=CR_Core_Memory
PriorityType=priority/multifactor
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=$address
AccountingStoragePort=$((port + 99))
AccountingStoragePass=$dir/munge.sock
AccountingStorageEnforce=associations,limits,qos
AccountingStorageTRES=gres/gpu
PrivateData=$private
CONF
  [[ $extra == *DefMemPer* ]] || echo DefMemPerCPU=1000
}

configure_centre() {
  # Slurm wants a device for each GPU, and looks only at its name and kind.
  for i in 0 1 2 3; do mknod "$dir/nvidia$i" c 1 3; done
  printf 'NodeName=g[1-2] %s\n' "Name=gpu Type=a100 File=$dir/nvidia[0-3]" "Name=shard Count=16" >"$dir/gres.conf"
  cat <<CONF
GresTypes=gpu,shard
$(node t1 $((nodes + 1)) $((nodes + 1))) ThreadsPerCore=2
$(node 'g[1-2]' $((nodes + 2)) $((nodes + 3))) Gres=gpu:a100:4,shard:16
PartitionName=main Nodes=n[1-$nodes] Default=YES MaxTime=2-0
PartitionName=smt Nodes=t1 MaxTime=2-0
PartitionName=gpu Nodes=g[1-2] AllowAccounts=ml MaxTime=1-0
CONF
}

# The script "run" stands for ssh to a login host. Its sudo rule exists only in its own mount namespace.
write_commands() {
  local IFS=,
  echo "export SLURM_CONF=$SLURM_CONF${slurm:+ PATH=$slurm/bin:\$PATH}" >"$dir/env"
  mkdir "$dir/sudoers.d"
  printf 'Defaults:%s !use_pty\n%s ALL = (%s) NOPASSWD: ALL\n' "$operator" "$operator" "${members[*]}" >"$dir/sudoers.d/berth"
  chmod 440 "$dir/sudoers.d/berth"
  cat >"$dir/run" <<SCRIPT
#!/bin/sh
exec unshare --mount sh -c 'mount --no-mtab --bind "\$0" /etc/sudoers.d && exec "\$@"' "\${SUDO_RULES:-$dir/sudoers.d}" \\
  setpriv --reuid=$operator --regid=$operator --init-groups --reset-env bash -c ". $dir/env; \$1"
SCRIPT
  chmod 755 "$dir/run"
}

start_database() {
  spawn mariadbd mariadbd "${database[@]}" --socket="$dir/db.sock" --skip-networking --skip-grant-tables
  await test -S "$dir/db.sock"
  (umask 077 && cat >"$dir/slurmdbd.conf") <<CONF
DbdHost=$(hostname -s)
DbdAddr=$address
DbdPort=$((port + 99))
CommunicationParameters=NoInAddrAny
SlurmUser=root
AuthInfo=socket=$dir/munge.sock
PidFile=$dir/state/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=localhost
PrivateData=$private
${slurm:+PluginDir=$slurm/plugins}
CONF
  start_accounting
}

start_accounting() {
  # slurmdbd takes no argument by which it could be known again.
  MYSQL_UNIX_PORT=$dir/db.sock spawn slurmdbd bash -c "exec -a $dir/slurmdbd slurmdbd -D"
  await listening $((port + 99))
}

# These come before the controller, since that of 22.05.8 can crash if users are added while it runs.
add_associations() {
  sacctmgr --immediate >"$dir/log/sacctmgr.out" 2>&1 <<ORDERS || die "$(<"$dir/log/sacctmgr.out")"
add cluster centre
add qos short MaxWall=20
add qos high
add account berth,phys,ml,other
add user $operator Account=berth AdminLevel=Operator
add user berth-member Account=phys QOS=normal,high DefaultQOS=normal
add user berth-outsider Account=other
add user berth-ml Account=ml
add user berth-capped Account=phys MaxTRES=cpu=4 GrpTRES=cpu=4
add user berth-short Account=phys QOS=short DefaultQOS=short$(for student in "${students[@]}"; do printf '\nadd user %s Account=ml MaxTRES=cpu=4' "$student"; done)
ORDERS
}

# Filling a database takes seconds, so clusters copy one that is filled once for each version and each text of this.
copy_database() {
  local filled lock
  filled=/tmp/berth-slurm-database-$({ slurmctld -V; mariadbd --version; declare -f add_associations; echo "${students[*]}"; } | cksum | cut -d' ' -f1)
  exec {lock}>"$filled.lock"
  flock "$lock"
  if [ -d "$filled" ]; then
    cp -a "$filled/." "$dir/db"
  else
    mariadb-install-db "${database[@]}" --skip-test-db >"$dir/log/install.out" 2>&1 || die "$(<"$dir/log/install.out")"
    start_database {lock}>&-
    add_associations
    halt TERM "$dir/pids/slurmdbd" "$dir/pids/mariadbd"
    cp -a "$dir/db" "$dir/filled"
    mv "$dir/filled" "$filled"
  fi
  exec {lock}>&-
}

start_controller() {
  spawn slurmctld "$(command -v slurmctld)" -D -f "$SLURM_CONF"
  await listening "$port"
}

nodes_up() { [ "$(sinfo -h -N -r -t idle,alloc,mix,resv,maint,drain -o %N | sort -u | wc -l)" -ge "${#names[@]}" ]; }
no_jobs() { [ -z "$(squeue -h -t running,completing)" ]; }

stop() {
  set +e
  # Job steps outlive slurmd, so the jobs go first.
  if [ -f "$dir/pids/slurmd-n1" ]; then
    [ -f "$dir/pids/slurmctld" ] || (start_controller)
    scancel --state=pending
    scancel --state=running
    (await no_jobs)
  fi
  halt KILL "$dir"/pids/*
  rm -rf "$dir"
} 2>/dev/null

[ "$(id -u)" = 0 ] || die "a Slurm cluster must be started by root"
# Slurm binds either to every interface or to whatever the host's name resolves to.
address=$(getent -s files ahostsv4 "$(hostname)" | awk 'NR == 1 {print $1}') || true
[[ $address == 127.* ]] || die "/etc/hosts must map $(hostname) to a loopback address"
(flock 9 && add_accounts) 9>/tmp/berth-slurm-accounts.lock
take_ports

# A socket's path must be short, which TMPDIR may not be.
dir=$(mktemp -d /tmp/berth-slurm.XXXXXX)
export SLURM_CONF=$dir/slurm.conf PATH=${slurm:+$slurm/bin:}$PATH:/usr/sbin
# A MariaDB that starts deletes every temporary table in its tmpdir, so each has its own.
database=(--no-defaults --user=root --datadir="$dir/db" --tmpdir="$dir/db-tmp" --innodb-flush-log-at-trx-commit=0 --innodb-log-file-size=4M
  --innodb-buffer-pool-size=32M --innodb-file-per-table=0 --debug-no-sync)
private=jobs,reservations,usage,users,accounts
mapfile -t names < <(seq -f n%g "$nodes")
[ "$kind" != centre ] || names+=(t1 g1 g2)
trap stop EXIT
chmod 755 "$dir"
mkdir "$dir"/{db,db-tmp,log,pids,spool,state}
mkdir -m 1777 "$dir/scratch"
configure >"$SLURM_CONF"
[ -z "$slurm" ] || echo CgroupPlugin=disabled >"$dir/cgroup.conf"
write_commands
(umask 077 && head -c 128 /dev/urandom >"$dir/munge.key")

spawn munged munged --foreground --origin="$address" --socket="$dir/munge.sock" \
  --key-file="$dir/munge.key" --pid-file="$dir/state/munged.pid" --seed-file="$dir/state/munged.seed"
await munge --no-input --socket="$dir/munge.sock"
if [ "$kind" != bare ]; then
  copy_database
  start_database
fi
start_controller
for name in "${names[@]}"; do
  mkdir "$dir/spool/$name"
  spawn "slurmd-$name" "$(command -v slurmd)" -D -f "$SLURM_CONF" -N "$name" -d "$(command -v slurmstepd)"
done
await nodes_up
echo "$dir"
exec 2>/dev/null

while read -r order; do
  case $order in
  down) halt TERM "$dir/pids/slurmctld" ;;
  up) start_controller && await nodes_up ;;
  accounting-down) halt TERM "$dir/pids/slurmdbd" ;;
  accounting-up) start_accounting ;;
  esac
  echo "$order"
done
