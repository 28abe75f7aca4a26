#!/usr/bin/env bash
# Builds a small raw disk that boots and reports on the first serial port.
#
#   image.sh OUT CACHE
#
# The kernel is Debian's for clouds. It is fetched with apt, once, and unpacked in CACHE.
set -euo pipefail
out=$1 root=$2/kernel
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mkdir -p "$2"
exec 9>"$2/kernel.lock"
flock 9
if [ ! -d "$root" ]; then
  apt-get download -qq "$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends:/ {print $2; exit}')"
  dpkg -x ./*.deb "$root.new"
  mv "$root.new" "$root"
fi

mkdir -p root/{bin,dev,proc,seed}
cp /bin/busybox root/bin
for module in button evdev virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci virtio_blk \
  failover net_failover virtio_net cdrom isofs; do
  find "$root/lib/modules" -name "$module.ko" -exec cp {} root \;
  [ ! -f "root/$module.ko" ] || echo "$module" >>root/modules
done
cat >root/init <<'INIT'
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t devtmpfs dev /dev
for module in $(cat /modules); do insmod "/$module.ko"; done
for input in /dev/input/event*; do
  (head -c 24 "$input" >/dev/null && echo POWER-OFF && poweroff -f) &
done
mount -t iso9660 -o ro "$(findfs LABEL=cidata)" /seed && cat /seed/meta-data
ip address add 10.0.2.15/24 dev eth0
ip link set eth0 up
nc -ll -p 22 -e cat /seed/meta-data &
echo "BOOT-OK cpus=$(nproc)"
[ "$(head -c 2 /seed/user-data)" != '#!' ] || sh /seed/user-data &
while sleep 1; do echo "tick $((tick += 1))"; done
INIT
chmod +x root/init
(cd root && find . | cpio --quiet -o -H newc) >initrd
cat >syslinux.cfg <<CONF
DEFAULT linux
LABEL linux
LINUX vmlinuz
INITRD initrd
APPEND console=ttyS0 quiet panic=-1
CONF
mformat -i "$out" -C -t 24 -h 64 -s 32 ::
mcopy -i "$out" "$root"/boot/vmlinuz-* ::vmlinuz
mcopy -i "$out" initrd syslinux.cfg ::
syslinux --install "$out"
