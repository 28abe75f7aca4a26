#!/usr/bin/env bash
# Runs a private Slurm cluster on loopback, in a temporary folder, and prints that folder.
# It then obeys the lines "down" and "up", which stop and start the controller,
# and removes it all, jobs included, when standard input closes.
#
#   cluster.sh NODES EXTRA_CONFIGURATION ACCOUNT...
#
# Each cluster has its own MUNGE key and its own block of ports, so several can run side by side.
set -euo pipefail
# A daemon that crashes would leave its memory in the source tree.
ulimit -c 0
nodes=$1 extra=$2
shift 2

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
  local deadline=$((SECONDS + 60))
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
  for account; do
    id "$account" >/dev/null 2>&1 || useradd --create-home --shell /bin/bash --password '*' "$account"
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

configure() {
  cat <<CONF
ClusterName=c$port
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
JobCompType=jobcomp/filetxt
JobCompLoc=$dir/log/jobs.log
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerType=sched/backfill
SchedulerParameters=sched_interval=1,bf_interval=2,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=2
Licenses=matlab:10,ansys:4
NodeName=DEFAULT Sockets=1 CoresPerSocket=8 ThreadsPerCore=1 RealMemory=16000
NodeName=n[1-$nodes] NodeHostname=$(hostname -s) NodeAddr=$address Port=[$((port + 1))-$((port + nodes))]
PartitionName=main Nodes=n[1-$nodes] Default=YES MaxTime=INFINITE
$extra
CONF
}

# Only an accounting database can make an account one of Slurm's operators.
start_accounting() {
  mkdir "$dir/db"
  spawn mariadbd mariadbd --no-defaults --user=root --datadir="$dir/db" --socket="$dir/db.sock" --skip-networking --skip-grant-tables \
    --innodb-flush-log-at-trx-commit=0 --innodb-log-file-size=8M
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
CONF
  printf '%s\n' "AccountingStorageHost=$address" "AccountingStoragePort=$((port + 99))" "AccountingStoragePass=$dir/munge.sock" >>"$SLURM_CONF"
  # slurmdbd takes no argument by which it could be known again.
  MYSQL_UNIX_PORT=$dir/db.sock spawn slurmdbd bash -c "exec -a $dir/slurmdbd slurmdbd -D"
  await listening $((port + 99))
}

start_controller() {
  spawn slurmctld slurmctld -D -f "$SLURM_CONF"
  await listening "$port"
}

nodes_up() { [ "$(sinfo -h -N -r -p main -t idle,alloc,mix,resv,maint -o %N | sort -u | wc -l)" = "$nodes" ]; }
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
(flock 9 && add_accounts "$@") 9>/tmp/berth-slurm-accounts.lock
take_ports

# A socket's path must be short, which TMPDIR may not be.
dir=$(mktemp -d /tmp/berth-slurm.XXXXXX)
export SLURM_CONF=$dir/slurm.conf
trap stop EXIT
chmod 755 "$dir"
mkdir "$dir"/{log,pids,spool,state}
mkdir -m 1777 "$dir/scratch"
configure >"$SLURM_CONF"
(umask 077 && head -c 128 /dev/urandom >"$dir/munge.key")

spawn munged munged --foreground --origin="$address" --socket="$dir/munge.sock" \
  --key-file="$dir/munge.key" --pid-file="$dir/state/munged.pid" --seed-file="$dir/state/munged.seed"
await munge --no-input --socket="$dir/munge.sock"
if [[ $extra == *accounting_storage/slurmdbd* ]]; then start_accounting; fi
start_controller
for ((i = 1; i <= nodes; i++)); do
  mkdir "$dir/spool/n$i"
  spawn "slurmd-n$i" slurmd -D -f "$SLURM_CONF" -N "n$i"
done
await nodes_up
echo "$dir"
exec 2>/dev/null

while read -r order; do
  case $order in
  down) halt TERM "$dir/pids/slurmctld" ;;
  up) start_controller && await nodes_up ;;
  esac
  echo "$order"
done
