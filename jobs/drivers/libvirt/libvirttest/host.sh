#!/usr/bin/env bash
# Runs a libvirt host in a temporary folder, prints that folder and the daemon's process ID,
# and removes it all, guests included, when standard input closes.
#
#   host.sh NAME CACHE [POOL_BYTES]
#
# The daemon has its own mount, UTS and network namespaces, so several can run side by side
# and migrate guests to each other. The only way in is the socket run/libvirt-sock.
set -euo pipefail
export name=$1 pool_bytes=${3:-}
cache=$2/capabilities

[ "$(id -u)" = 0 ] || { echo "a libvirt host must be started by root" >&2; exit 1; }
# A socket's path must be short, which TMPDIR may not be.
folder=$(mktemp -d /tmp/berth-virt.XXXXXX)
export folder
chmod 755 "$folder"
mkdir -p "$folder"/{cache,etc,lib/images,log,run} "$cache"
# QEMU runs under its own account, as Debian ships it, and listens here for a migration.
chown libvirt-qemu "$folder/run"
# Probing QEMU takes libvirt seconds, so the result is kept between runs.
cp -a "$cache/." "$folder/cache"

echo "127.0.0.1 localhost $name" >"$folder/etc/hosts"
cat >"$folder/etc/libvirtd.conf" <<CONF
host_uuid = "$(</proc/sys/kernel/random/uuid)"
auth_unix_ro = "none"
auth_unix_rw = "none"
unix_sock_ro_perms = "0700"
unix_sock_rw_perms = "0700"
log_outputs = "3:stderr"
CONF
cat >"$folder/etc/qemu.conf" <<CONF
security_driver = "none"
remember_owner = 0
cgroup_controllers = []
namespaces = []
CONF

serve() {
  hostname "$name"
  ip link set lo up
  mount -t tmpfs tmpfs /run
  mkdir /run/libvirt /run/lock
  mount --bind "$folder/run" /run/libvirt
  mount --bind "$folder/etc" /etc/libvirt
  mount --bind "$folder/lib" /var/lib/libvirt
  mount --bind "$folder/log" /var/log/libvirt
  mount --bind "$folder/cache" /var/cache/libvirt
  mount --bind "$folder/etc/hosts" /etc/hosts
  [ -z "$pool_bytes" ] || mount -t tmpfs -o "size=$pool_bytes" tmpfs /var/lib/libvirt/images
  setpriv --pdeathsig KILL virtlogd &
  exec libvirtd
}

stop() {
  set +e
  kill -KILL "$daemon"
  wait "$daemon"
  for guest in "$folder"/run/qemu/*.pid; do
    # A file may outlive its process, whose ID another may then have.
    grep -qas qemu-system "/proc/$(<"$guest")/cmdline" && kill -KILL "$(<"$guest")"
  done
  rm -rf "$folder"
} 2>/dev/null

client() { virsh -q -c "qemu+unix:///system?socket=$folder/run/libvirt-sock" "$@" >/dev/null; }

setsid unshare --mount --uts --net bash -euc "$(declare -f serve); serve" </dev/null >"$folder/log/libvirtd.log" 2>&1 &
daemon=$!
trap stop EXIT
until client version 2>/dev/null; do
  if [ ! -d "/proc/$daemon" ] || ((SECONDS > 120)); then
    cat "$folder/log/libvirtd.log" >&2
    exit 1
  fi
  sleep 0.1
done
client 'pool-define-as default dir --target /var/lib/libvirt/images; capabilities; pool-start default'
cp -au "$folder/cache/." "$cache" || true
echo "$folder $daemon"
exec >/dev/null 2>&1
read -r || true
