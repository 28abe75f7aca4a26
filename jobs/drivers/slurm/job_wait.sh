#!/bin/bash -l
# Stands in for a launch that waits for another, so that it has been through Slurm's queue when its turn comes.
# Its batch script arrives in a file, with a NUL to show that it is whole.
# That holds the session's credentials, so it goes even if the job is cancelled before it has been read.
berth_handed=$BERTH_FILES.script
trap '[ ! -s "$berth_handed" ] || rm -f -- "$berth_handed"' EXIT
until IFS='' read -r -d '' berth_batch <"$BERTH_FILES.script"; do
  [ -e "$BERTH_FILES.script" ] || exit 1
  if ((SECONDS < 10)); then sleep 0.1; else sleep 1; fi
done
eval "$berth_batch"
