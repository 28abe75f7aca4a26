#!/bin/sh
# What Berth does with datasets at a site. The first argument says which; the answer is the last line printed.
set -eu
export LC_ALL=C

measure() {
  if [ ! -e "$1" ]; then
    echo absent
    return
  fi
  # Files come and go while a transfer runs, which is no fault.
  find "$1" -type f -exec ls -lnq {} + 2>/dev/null | awk '{ bytes += $5 } END { printf "%.0f\n", bytes }'
}

digest() {
  if [ -L "$1" ]; then
    echo "$1 is a symbolic link: give the path that it leads to" >&2
    exit 1
  elif [ -d "$1" ]; then
    cd "$1"
    sums=$(find . -type f -exec sha256sum {} +)
    printf '%s\n' "$sums" | sort | sha256sum
  elif [ -e "$1" ]; then
    sha256sum <"$1"
  else
    echo "there is no $1" >&2
    exit 1
  fi
}

# Berth keeps our input open for as long as it wants the transfer. Its end reaches us
# through ssh too, and when the worker is killed, so no transfer runs on unwatched.
fetch() {
  mkdir -p "$1"
  shift
  exec 3<&0
  "$@" 3<&- &
  transfer=$!
  { read -r _ <&3 || kill "$transfer"; } >/dev/null 2>&1 &
  watcher=$!
  status=0
  wait "$transfer" || status=$?
  kill "$watcher" 2>/dev/null || :
  exit "$status"
}

# A copy of read-only data has read-only folders, which can be neither emptied nor moved.
remove() {
  for path; do
    if [ -d "$path" ] && [ ! -L "$path" ]; then
      find "$path" -type d ! -perm -u+rwx -exec chmod u+rwx {} \;
    fi
    rm -rf -- "$path"
  done
}

keep() {
  remove "$2"
  [ ! -d "$1" ] || chmod u+w "$1"
  mv -- "$1" "$2"
  remove "$3"
}

operation=$1
shift
case $operation in
measure) measure "$@" ;;
digest) digest "$@" ;;
fetch) fetch "$@" ;;
remove) remove "$@" ;;
keep) keep "$@" ;;
esac
