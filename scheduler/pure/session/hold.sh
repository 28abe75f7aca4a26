# shellcheck shell=bash disable=SC2016
# Ends a master that has no daemon. It holds the cores, and publishes a way to run a command on them, as the session would.
{
  echo '#!/bin/bash'
  # The command is to see the whole job, and not the step that brought it here.
  echo 'unset "${!SLURM_@}" "${!SLURMD_@}"'
  (unset PWD OLDPWD HOME TERM && export -p)
  cat <<'RUN'
export SLURM_OVERLAP=1
exec 9>>"$BERTH_DIR/in-use" && flock --shared 9 2>/dev/null
# It is no child of the session's, and must end with it all the same.
(while kill -0 $$ && sleep 0.5; do [ -d "$BERTH_DIR" ] || exec kill $$; done) </dev/null >/dev/null 2>&1 9>&- &
exec "$@"
RUN
} >"$BERTH_DIR/run" && chmod 700 "$BERTH_DIR/run" || exit

case $BERTH_DRIVER in
slurm) where="job=$SLURM_JOB_ID node=$SLURMD_NODENAME" ;;
local) where="account=$(id -un)" ;;
*) where="machine=$BERTH_ADDRESS" ;;
esac
echo "run=$BERTH_DIR/run workers=$BERTH_WORKERS cores=$BERTH_CORES $where" >"$BERTH_DIR/held"
exec sleep 2147483647
