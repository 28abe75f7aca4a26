#!/usr/bin/env bash
# Runs PgBouncer on a unix socket in a temporary folder, and prints that folder. Its arguments
# are the folder of PostgreSQL's socket, and the pool mode. It is all removed when standard input closes.
set -euo pipefail
PATH=$PATH:/usr/sbin

folder=$(mktemp -d /tmp/berth-pgb.XXXXXX)
cd "$folder"
echo '"berth" ""' >users
cat >settings <<EOF
[databases]
* = host=$1
[pgbouncer]
pool_mode = $2
listen_port = 5432
unix_socket_dir = $folder
auth_type = trust
auth_file = $folder/users
max_client_conn = 500
; Clients then change sessions as often as they can.
server_round_robin = 1
; Each test has a database of its own, whose sessions must not pile up.
server_idle_timeout = 2
EOF
as_owner=()
if [ "$(id -u)" = 0 ]; then
  chown -R nobody "$folder"
  as_owner=(--user nobody)
fi
pgbouncer "${as_owner[@]}" settings </dev/null >log 2>&1 &
pooler=$!
trap 'kill "$pooler" || true; rm -rf "$folder"' EXIT

until [ -S .s.PGSQL.5432 ]; do
  kill -0 "$pooler" || { cat log >&2 && exit 1; }
  sleep 0.02
done
echo "$folder"
exec >/dev/null 2>&1
while read -r; do :; done
