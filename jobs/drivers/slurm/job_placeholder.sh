#!/bin/bash -l
# Keeps the nodes that Slurm gave it, and runs on them the launches that Berth hands it in files.
# Berth puts berth_patience after the first line: if nobody has wanted the nodes by then, they go back.
# shellcheck disable=SC2153,SC2154
berth_own=$BERTH_FILES berth_folder=${BERTH_FILES%/*}
declare -A berth_steps

# berth_here SCRIPT makes this job the launch's own, so that it ends as the launch does.
berth_here() {
  exec >>"$BERTH_FILES.output" 2>&1
  eval "$1"
}

# berth_step SCRIPT OPTION... runs a launch as one of several job steps. The script holds credentials, so it is no argument.
berth_step() {
  # shellcheck disable=SC2016
  srun --quiet --unbuffered "${@:2}" bash -c 'eval "$(cat)"' < <(printf %s "$1") >>"$BERTH_FILES.output" 2>&1 &
  berth_steps[$BERTH_FILES]=$!
}

trap 'rm -f -- "$berth_folder"/*.handed' EXIT
echo "tasks $SLURM_TASKS_PER_NODE" >>"$berth_own.job" || exit 1
while [[ -e $berth_own.keep ]] || ((SECONDS < berth_patience)); do
  for berth_file in "$berth_folder"/*.handed; do
    { [ -f "$berth_file" ] && IFS='' read -r -d '' berth_handed <"$berth_file"; } || continue
    rm -f -- "$berth_file"
    export BERTH_FILES=${berth_file%.handed}
    [[ ${berth_steps[$BERTH_FILES]} || -e $BERTH_FILES.claim ]] || eval "$berth_handed"
  done
  for berth_file in "${!berth_steps[@]}"; do
    if ! kill -0 "${berth_steps[$berth_file]}" 2>/dev/null; then
      echo over >>"$berth_file.job"
      unset 'berth_steps[$berth_file]'
    elif [ -e "$berth_file.drop" ]; then
      kill "${berth_steps[$berth_file]}"
    fi
  done
  sleep 0.25
done
