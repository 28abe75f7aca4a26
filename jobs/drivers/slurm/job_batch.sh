#!/bin/bash -l
# Runs one launch as a batch job. A login shell has the site's modules.
# Berth puts the launch's script in berth_launch, and where its output is to stay in berth_log, after the first line.
# shellcheck disable=SC2153,SC2154
berth_files=$BERTH_FILES
unset BERTH_FILES

# However often a launch comes to be submitted, it runs once.
(set -o noclobber && echo "$SLURM_JOB_ID" >"$berth_files.claim") 2>/dev/null || exit 0
# A script that was handed over in a file holds the session's credentials, and Berth may never come back for it.
rm -f -- "$berth_files.script"

# Berth's files go at the end, so the output moves to where it stays. It is the same file, which Slurm's own remarks still reach.
if [ -n "$berth_log" ] && (umask 077 && mkdir -p -- "$HOME/${berth_log%/*}" && : >>"$HOME/$berth_log") 2>/dev/null; then
  berth_kept_log=$HOME/$berth_log
  mv -f -- "$berth_files.output" "$berth_kept_log" 2>/dev/null
  ln -sf -- "$berth_kept_log" "$berth_files.output" && exec >>"$berth_kept_log"
fi

# Slurm's own address for the node is one that others reach, unless only this node's /etc/hosts turns its name into loopback.
if [[ $(scontrol --oneliner show node "$SLURMD_NODENAME") =~ NodeAddr=([^ ]+) ]]; then
  berth_node=${BASH_REMATCH[1]}
  while read -r berth_address _; do
    [[ $berth_address == 127.* && $berth_node != @(127.*|localhost) ]] || { export BERTH_ADDRESS=$berth_address && break; }
  done < <(getent ahostsv4 "$berth_node")
fi

# Closing the file after each line is what makes a network file system show it to other hosts.
exec 3> >(
  trap '' TERM
  while IFS='' read -r line && [ "$line" != end ]; do
    [ -z "$line" ] || printf '%s\n' "$line" >>"$berth_files.report"
  done
)
berth_reporter=$!

berth_signalled=''
trap 'berth_signalled=1' TERM
# The shell's own remarks on signals are not the application's output.
exec 2>/dev/null
(eval "$berth_launch") 2>&1
berth_code=$?
printf '\nend\n' >&3 && wait "$berth_reporter"
# Slurm soon forgets a job, so its result is kept here. How it took a signal is no result.
[ -n "$berth_signalled" ] || printf 'ended %(%s)T\nexit %d\n' -1 "$berth_code" >>"$berth_files.job"
exit "$berth_code"
