#!/bin/bash
# Looks after the jobs of one part of a booking, as the member whose they are, or serves that member's files.
#
#   berth-job 2 start|observe|stop|estimate PART [END]
#   berth-job 2 files
#
# The 2 is the version of this interface. PART begins the jobs' names, and END is
# the booking's, in seconds. Each line of input is "LAUNCH LENGTH TURN OPTION...", and is
# followed by so many bytes of script. The turn says what start does with it:
#
#   now     submits a job, or hands the script to the one that waits for it
#   later   submits a job that waits
#   keep    tells a placeholder, which is a launch named held-N, that its nodes are wanted
#   within  hands the script to the placeholder, and drop has that end it
#
# observe and stop print the part's jobs, and then the end of each launch's files.
# estimate prints when Slurm would start one launch, and submits and writes nothing.
# files speaks SFTP on its input and output, from the member's home. See docs/operators/slurm.md.
set -f -o pipefail
export LC_ALL=C SLURM_TIME_FORMAT=%s
umask 077

fail() { echo "$1" >&2; exit 1; }
refuse() { fail "berth-job refuses: $1"; }

check_account() {
  local key value least=1000
  IFS=: read -r login _ _ _ _ home shell < <(getent passwd "$EUID") || fail "the account with ID $EUID cannot be looked up"
  if [ -r /etc/login.defs ]; then
    while read -r key value _; do
      [ "$key" != UID_MIN ] || least=$value
    done </etc/login.defs
  fi
  ((EUID > 0 && EUID >= least && EUID != 65534)) || refuse "$login is a system account"
}

# Only the member can enter the folder. One in /var/tmp serves where the nodes share that.
find_folder() {
  folder=$home/.berth/$part
  [ -d "$home" ] && [ -w "$home" ] || folder=/var/tmp/$part home=/
  [ ! -e "$folder" ] || { [ -O "$folder" ] && [ ! -L "$folder" ]; } || refuse "$folder is not $login's own"
}

# list_jobs sets jobs to lines of "ID|LAUNCH|state|wait status|end|reason|start|nodes|", and live to the IDs of those that are not over.
list_jobs() {
  local all id name state rest
  all=$(squeue --noheader --all --states=all --user="$EUID" \
    --Format='JobID:|,Name:|,State:|,exit_code:|,EndTime:|,Reason:|,StartTime:|,NodeList:|') || exit 1
  jobs='' live=() known=()
  while IFS='|' read -r id name state rest; do
    [[ $name == "$part"-* ]] || continue
    name=${name#"$part"-}
    [[ $name =~ ^([0-9]+|held)-[0-9]+$ ]] || continue
    jobs+="$id|$name|$state|$rest"$'\n' known[$name]=$id
    case $state in
    COMPLETED | FAILED | CANCELLED | TIMEOUT | NODE_FAIL | PREEMPTED | BOOT_FAIL | DEADLINE | OUT_OF_MEMORY) ;;
    *) live[id]=$name ;;
    esac
  done <<<"$all"
}

# next_launch reads one into launch, turn, script and options.
next_launch() {
  local length words option
  read -r launch length turn words || return
  [[ $launch =~ ^([0-9]+|held)-[0-9]+$ && $length =~ ^(0|[1-9][0-9]{0,6})$ ]] || fail "there is no such launch as $launch"
  options=() script=''
  for option in $words; do
    case ${option%%=*} in
    --nodelist | --nodes | --ntasks | --ntasks-per-node | --cpus-per-task | --exclusive | --mem | --mem-per-cpu) ;;
    --gres | --gpus-per-task | --reservation | --account | --partition | --qos | --nice) ;;
    --exclude | --time | --time-min | --licenses) ;;
    *) fail "$option is not an option that Berth uses" ;;
    esac
    options+=("$option")
  done
  ((length == 0)) || IFS='' read -r -N "$length" script || fail "the script of $launch is cut short"
}

# run_sbatch is given the start of a line for env, and sets said to what sbatch prints for the launch.
# It fails if the job is refused, and exits on a fault that may pass, which is left for another try.
# The limit is in whole minutes, and must not reach the next reservation even if the job waits a little.
# Berth sets the exact end once the job runs.
run_sbatch() {
  local files=$folder/$launch now
  printf -v now '%(%s)T' -1
  said=$(umask 022 && printf %s "$script" |
    env -i HOME="$home" USER="$login" LOGNAME="$login" SHELL="$shell" PATH="$PATH" ${SLURM_CONF:+"SLURM_CONF=$SLURM_CONF"} BERTH_FILES="$files" \
      "$@" --job-name="$part-$launch" --no-requeue --propagate=NONE --chdir="$home" --open-mode=append \
      --output="${files//%/%%}.output" --time=$((end - now > 90 ? (end - now - 30) / 60 : 1)) "${options[@]}" 2>&1) && return
  [[ ! ${said,,} =~ unable\ to\ contact|timed\ out|zero\ bytes|temporarily|connect|communication|authenticat|standby|reservation\ is\ invalid ]] || fail "$said"
  return 1
}

# submit records the job's ID, or why it was refused.
submit() {
  local files=$folder/$launch said
  : >>"$files.output" && : >>"$files.report" || return
  if run_sbatch sbatch --parsable; then
    said=${said##*$'\n'}
    echo "job ${said%%;*}" >>"$files.job"
  else
    echo "refused ${said//$'\n'/ }" >"$files.job"
  fi
}

estimate() {
  local said
  next_launch || fail "there is no launch to estimate"
  if run_sbatch SLURM_TIME_FORMAT=%s sbatch --test-only; then
    echo "$said"
  else
    echo "refused ${said//$'\n'/ }"
  fi
}

# lock waits for any sbatch that has outlived its worker. Some file systems have no locks, and then the job's own claim must do.
lock() {
  [ -d "$folder" ] || return 0
  exec 9>>"$folder/lock" || exit 1
  flock --wait 50 --conflict-exit-code 99 9 2>/dev/null
  (($? != 99)) || fail "an earlier submission has not finished"
}

# tell_placeholder leaves a file for it. A script is whole once it has its NUL, and runs once however often it is left.
tell_placeholder() {
  local files=$folder/$launch
  if [ "$turn" != within ]; then
    : >>"$files.$turn"
  elif [[ ! -s $files.job && ! -e $files.claim ]]; then
    printf '%s\0' "$script" >"$files.handed" && echo handed >>"$files.job"
  fi
}

start() {
  local -A wanted
  local id pid failed=0 submitting=() unwanted=()
  mkdir -p -- "$folder" || exit 1
  lock
  list_jobs
  while next_launch; do
    wanted[$launch]=1
    if [[ $turn == @(keep|within|drop) ]]; then
      tell_placeholder || failed=1
      continue
    fi
    if [ "$turn" = later ]; then
      [[ ${known[$launch]} || -s $folder/$launch.job ]] || : >>"$folder/$launch.script"
    elif [[ -e $folder/$launch.script && ! -e $folder/$launch.claim ]]; then
      printf '%s\0' "$script" >"$folder/$launch.script" || failed=1
    fi
    [[ ! ${known[$launch]} && ! -s $folder/$launch.job && ! -e $folder/$launch.claim ]] || continue
    submit &
    submitting+=($!)
    ((${#submitting[@]} < 16)) || { wait "${submitting[0]}" || failed=1; submitting=("${submitting[@]:1}"); }
  done
  for pid in "${submitting[@]}"; do wait "$pid" || failed=1; done
  for id in "${!live[@]}"; do
    [ -n "${wanted[${live[id]}]-}" ] || unwanted+=("$id")
  done
  ((${#unwanted[@]} == 0)) || scancel --quiet "${unwanted[@]}" || failed=1
  return "$failed"
}

# show prints all the files with one process. The odd path tells its headings from a job's own words.
show() {
  local file files=()
  printf %s "$jobs"
  cd -- "$folder" 2>/dev/null || return 0
  echo folder
  while next_launch; do
    [ ! -e "$launch.keep" ] || echo kept
    [[ ! -e $launch.script || -s $launch.script ]] || echo "later $launch"
    for file in "$launch".{job,report,output}; do
      [ ! -f "$file" ] || [ ! -s "$file" ] || files+=(".//./$file")
    done
  done
  echo
  ((${#files[@]} == 0)) || tail --verbose --bytes=16384 "${files[@]}" 2>/dev/null || true
}

stop() {
  local pause
  lock
  list_jobs
  ((${#live[@]} == 0)) || scancel --quiet "${!live[@]}" || exit 1
  for pause in 0.05 0.1 0.1 0.25 0.5 1 1 1; do
    ((${#live[@]} > 0)) || break
    sleep "$pause"
    list_jobs
  done
  show
  # NFS cannot remove a file that is open.
  exec 9>&-
  ((${#live[@]} > 0)) || { cd / && rm -rf -- "$folder"; }
}

serve_files() {
  local server
  check_account
  cd -- "$home" 2>/dev/null || refuse "$login has no home here"
  for server in /usr/lib{,exec}/{openssh/,ssh/,}sftp-server; do
    [ ! -x "$server" ] || { echo "berth is ready" && exec "$server"; }
  done
  refuse "this host lacks OpenSSH's sftp-server"
}

[ "${1-}" = 2 ] || refuse "berth-job is not of Berth's version: install it again"
[ "${2-}" != files ] || serve_files
part=${3-} end=${4-0}
[[ $part =~ ^berth-[A-Za-z0-9_.-]{1,200}$ && $end =~ ^(0|[1-9][0-9]{0,11})$ ]] || fail "usage: berth-job 2 start|observe|stop|estimate PART [END]"
declare -A known
check_account
find_folder
case $2 in
start) start ;;
observe) lock && list_jobs && show ;;
stop) stop ;;
estimate) estimate ;;
*) fail "berth-job cannot $2" ;;
esac
