# shellcheck shell=bash disable=SC2154 # Berth puts the berth_ settings above this line.
# Runs one launch of a session: sets up, starts its roles in order, and reports
# on descriptor 3. It ends when its main role does, and takes the other along.

berth_report() { echo "berth: $*" >&3; }

berth_fail() {
  echo "$1" >&2
  exit "${2:-1}"
}

# berth_role_lines ROLE WHICH runs a role's run, ready or stop lines.
berth_role_lines() {
  local lines=berth_$1_$2
  export BERTH_LOG=$BERTH_DIR/$1.log
  eval "${!lines}"
} 3>&-

# berth_wait PID waits on when a checkpoint interrupts it. Work that is warned reports its last while it is being cleared up.
berth_wait() {
  local before code
  while :; do
    before=$berth_checkpoints
    wait "$1" 2>/dev/null
    code=$?
    [ "$berth_checkpoints" != "$before" ] || return "$code"
  done
}

berth_clear_up() {
  local code=$? role pid
  trap '' TERM INT
  [ -z "$berth_watcher" ] || kill -s KILL "$berth_watcher" 2>/dev/null
  for role in $berth_started; do
    pid=berth_${role}_pid
    (berth_role_lines "$role" stop)
    kill "${!pid}" 2>/dev/null
    berth_wait "${!pid}"
  done
  # A role's last words may still be on their way, but a child that it left behind can hold the pipe for ever.
  for pid in $berth_copiers; do
    for _ in {1..25}; do
      kill -0 "$pid" 2>/dev/null || break
      sleep 0.02
    done
  done
  rm -rf "$BERTH_DIR"
  exit "$code"
}

berth_start() {
  local role=$1 check=berth_$1_ready pid published='' word key began=$SECONDS
  if [ -n "${!check}$berth_busy" ]; then
    : >"$BERTH_DIR/$role.log"
    exec 4> >(trap '' TERM; exec tee -a "$BERTH_DIR/$role.log" 3>&-)
    berth_copiers+=" $!"
    berth_role_lines "$role" run >&4 2>&1 4>&- &
    exec 4>&-
  else
    berth_role_lines "$role" run &
  fi
  pid=$!
  printf -v "berth_${role}_pid" %s "$pid"
  berth_started="$role $berth_started"
  while [ -n "${!check}" ] && ! published=$(berth_role_lines "$role" ready 2>/dev/null); do
    kill -0 "$pid" 2>/dev/null || { wait "$pid" && berth_fail "the $role ended before it was ready"; exit; }
    # On a crowded host, asking often would take the cores from what is starting.
    if ((SECONDS - began < 5)); then sleep 0.1; else sleep 0.5; fi
  done
  published=${published//$'\n'/ }
  if [[ $role == master && $SLURM_JOB_NUM_NODES -gt 1 ]]; then
    published="node=$SLURMD_NODENAME $published"
  fi
  berth_report "$role $published"
  if [ "$role" = worker ]; then
    export BERTH_WORKER_LIST="$published"$'\n'"$BERTH_WORKER_LIST"
    return
  fi
  for word in $published; do
    key=${word%%=*}
    export "BERTH_MASTER_${key^^}=${word#*=}"
  done
}

# berth_enter_folder makes the run's own, and copies into it the inputs that are not there yet.
# Every launch does so, and a run that was preempted comes back to it, so a copy gets its name only once it is whole.
berth_enter_folder() {
  local home=$HOME input copy
  [ "$BERTH_DRIVER" != local ] || home=${BERTH_FILES_HOME:?}
  [ -n "$berth_directory" ] || berth_run_folder=$home/$berth_run_folder
  (umask 077 && mkdir -p -- "$berth_run_folder") && cd -- "$berth_run_folder" || return
  for input in "${berth_inputs[@]}"; do
    [ ! -e "./${input##*/}" ] || continue
    copy=$(mktemp -d .berth-XXXXXX) || return
    cp -RL -- "$home/$input" "$copy/${input##*/}" && mv -n -- "$copy/${input##*/}" .
    rm -rf -- "$copy"
    [ -e "./${input##*/}" ] || berth_fail "the input $input cannot be copied"
  done
  # sbatch would leave the log here.
  [[ -z $berth_kept_log || $BERTH_RANK != 0 ]] || ln -f -- "$berth_kept_log" "berth-$BERTH_BOOKING.log" 2>/dev/null || true
}

# berth_watch says when the session falls idle, and when it is used again.
berth_watch() {
  local was=busy is
  while sleep 2 3>&-; do
    is=busy
    (BERTH_LOG=$BERTH_DIR/$berth_main.log && eval "$berth_busy") >/dev/null 2>&1 3>&- || is=idle
    [ "$is" = "$was" ] || echo "berth: $is" >&3
    was=$is
  done
}

# The portal comes by the address that the site has for the host, whatever set-up lines choose for the workers.
export BERTH_LISTEN_ADDRESS=${BERTH_ADDRESS:-0.0.0.0}

# The lines of a site or a member may do anything, so they come before the traps.
eval "$berth_site_setup" || berth_fail "the site's set-up lines failed" $?
[ -z "$berth_directory" ] || cd -- "${berth_directory/#\~/$HOME}" || berth_fail "the working directory cannot be entered"
[ -z "$berth_run_folder" ] || berth_enter_folder || berth_fail "the folder of the run cannot be made"
eval "$berth_setup" || berth_fail "the set-up lines failed" $?
set +eu
while read -r berth_program; do
  [ -z "$berth_program" ] || command -v "$berth_program" >/dev/null || berth_fail "there is no program $berth_program" 127
done <<<"$berth_needs"

BERTH_DIR=$(mktemp -d) || exit
[ -n "$BERTH_ADDRESS" ] || read -r BERTH_ADDRESS _ < <(hostname -I 2>/dev/null || hostname)
export BERTH_DIR BERTH_ADDRESS
berth_checkpoints=0 berth_started='' berth_watcher='' berth_copiers=''
trap berth_clear_up EXIT
trap 'exit 143' TERM INT
export BERTH_CHECKPOINT="kill -USR1 $BASHPID"
trap 'berth_report checkpoint $((++berth_checkpoints))' USR1
printf %s "$berth_certificate" >"$BERTH_DIR/certificate.pem"
printf %s "$berth_key" >"$BERTH_DIR/key.pem"
printf %s "$berth_token" >"$BERTH_DIR/token"
printf %s "$berth_script" >"$BERTH_DIR/script"
chmod 700 "$BERTH_DIR/script"

berth_main=worker
for berth_role in $berth_roles; do
  berth_start "$berth_role"
  [ "$berth_role" = worker ] || berth_main=master
done
berth_report ready
if [ -n "$berth_busy" ]; then
  berth_watch &
  berth_watcher=$!
  disown
fi
berth_main_pid=berth_${berth_main}_pid
berth_wait "${!berth_main_pid}"
