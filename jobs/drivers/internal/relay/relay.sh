#!/bin/sh
# What a host does in a relay. The image's bytes lie in FILE from OFFSET to END.
# Standard input comes from the worker, so its end stops whatever that has let go of, on both hosts.
set -eu
export LC_ALL=C
operation=$1 file=$2 offset=$3 end=$4
shift 4

length() { stat -c %s -- "$file" 2>/dev/null || echo -1; }

# serve STATE FROM prints the file from a position on. One that is growing is followed, and waited for.
serve() {
  [ "$1" = growing ] || [ "$(length)" -ge "$end" ]
  exec 3<&0
  { read -r _ <&3 || :; } >/dev/null 2>&1 &
  lifeline=$!
  until [ "$(length)" -ge "$2" ]; do
    kill -0 "$lifeline"
    sleep 0.2
  done
  tail -c "+$(($2 + 1))" -f -s 0.1 --pid="$lifeline" -- "$file" | head -c "$((end - $2))"
  kill "$lifeline" 2>/dev/null || :
}

store() { exec dd of="$file" bs=1M seek="$from" oflag=seek_bytes conv=notrunc,fsync status=none; }

# pull COMMAND... LINE stores what another host serves. That is told where to begin by a last word on its line.
pull() {
  count=$#
  for word; do
    count=$((count - 1))
    shift
    [ "$count" != 0 ] || word="$word $from"
    set -- "$@" "$word"
  done
  exec 3<&0
  "$@" <&3 9>&- | store &
  writer=$!
  { read -r _ <&3 || kill "$writer"; } >/dev/null 2>&1 9>&- &
  helpers="$helpers $!"
  wait "$writer"
}

# receive DIGEST [COMMAND... LINE] goes on from what the file has, with what the command serves or else with standard input.
# It prints how much it has, once a second. Its status is 3 if the source ended early, and 4 if the copy was damaged.
receive() {
  digest=$1
  shift
  umask 077
  # A transfer that has yet to notice that it was cut off must not write into what this one verifies.
  exec 9>>"$file"
  flock 9
  [ "$(length)" -ge "$offset" ] || truncate -s "$offset" -- "$file"
  from=$(length)
  echo "$((from - offset))"
  (exec 9>&- && while sleep 1 >/dev/null; do echo "$(($(length) - offset))"; done) 2>/dev/null &
  helpers=$!
  trap 'kill $helpers 2>/dev/null || :' EXIT
  if [ "$from" -lt "$end" ] && [ $# = 0 ]; then
    (store)
  elif [ "$from" -lt "$end" ]; then
    pull "$@"
  fi
  [ "$(length)" -ge "$end" ] || exit 3
  echo "$((end - offset))"
  if [ "$(tail -c "+$((offset + 1))" -- "$file" | sha256sum)" != "$digest  -" ]; then
    rm -f -- "$file"
    exit 4
  fi
}

case $operation in
serve) serve "$@" ;;
receive) receive "$@" ;;
esac
