#!/usr/bin/env bash
# Runs PostgreSQL on a unix socket in a temporary folder, and prints that folder. Its argument is one more setting.
# Each line of input crashes the server, and is answered once it is back.
# It is all removed when standard input closes.
set -euo pipefail

# Debian keeps the server's programs off the PATH.
for programs in /usr/lib/postgresql/*/bin; do PATH=$programs:$PATH; done

# A socket's path must be short, which TMPDIR may not be.
folder=$(mktemp -d /tmp/berth-pg.XXXXXX)
cd "$folder"
as_owner=(env)
if [ "$(id -u)" = 0 ]; then
  chown nobody "$folder"
  as_owner=(setpriv --reuid nobody --regid nogroup --clear-groups)
fi
trap '"${as_owner[@]}" pg_ctl stop -s -D data -m immediate || true; rm -rf "$folder"' EXIT

"${as_owner[@]}" initdb -D data -U berth -A trust -E UTF8 --no-locale --no-sync >/dev/null
"${as_owner[@]}" pg_ctl start -s -D data -l log -o "-c listen_addresses= -k $folder -N 300 -c $1" </dev/null
echo "$folder"
exec 3>&1 >/dev/null 2>&1
while read -r; do
  "${as_owner[@]}" pg_ctl restart -s -D data -l log -m immediate </dev/null 3>&-
  echo >&3
done
