#!/usr/bin/env bash
# Builds a qcow2 image of Debian 13 in which the built-in dask, jupyter and mpi run, and datasets can be mounted.
# It needs root, and Debian's mmdebstrap, fdisk, mtools, syslinux, syslinux-common and qemu-utils. Its login is debian.
#
#   guest-image.sh OUT [PACKAGE...]
set -euo pipefail
out=${1:?name the file to write}
# The kernel for clouds cannot mount 9p, which is how libvirt shares a dataset.
packages=(linux-image-amd64 systemd-sysv dbus udev e2fsprogs systemd-resolved netplan.io cloud-init openssh-server sudo qemu-guest-agent ca-certificates
  python3-distributed python3-numpy jupyterlab python3-ipykernel openmpi-bin python3-mpi4py "${@:2}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root disk=$work/disk

# shellcheck disable=SC2016 # apt expands it
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" 'Identifier: Packages' | sed -n 1p)
mmdebstrap --variant=apt --include="${packages[*]}" --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt=force-unsafe-io trixie "$root" "$mirror"

# Each machine makes an identity of its own, and learns its name servers from its network.
rm -f "$root"/etc/ssh/ssh_host_* "$root/etc/hostname"
: >"$root/etc/machine-id"
ln -sf ../run/systemd/resolve/stub-resolv.conf "$root/etc/resolv.conf"
echo 'LABEL=root / ext4 defaults 0 1' >"$root/etc/fstab"
printf '%s\n' 'datasource_list: [NoCloud, ConfigDrive, OpenStack]' 'manage_etc_hosts: localhost' 'ssh_genkeytypes: [ed25519]' >"$root/etc/cloud/cloud.cfg.d/90_berth.cfg"
printf '%s\n' 'DEFAULT linux' 'LABEL linux' 'LINUX vmlinuz' 'INITRD initrd' 'APPEND root=LABEL=root console=ttyS0 quiet' >"$work/syslinux.cfg"

truncate --size 8G "$disk"
printf '%s\n' 'start=1MiB, size=128MiB, type=e, bootable' 'start=129MiB' | sfdisk --quiet "$disk"
dd if=/usr/lib/syslinux/mbr/mbr.bin of="$disk" conv=notrunc status=none
mformat -i "$disk@@1M" -t 128 -h 64 -s 32 -H 2048 ::
mcopy -i "$disk@@1M" "$root"/boot/vmlinuz-* ::vmlinuz
mcopy -i "$disk@@1M" "$root"/boot/initrd.img-* ::initrd
mcopy -i "$disk@@1M" "$work/syslinux.cfg" ::
syslinux --offset $((1 << 20)) --install "$disk"
mke2fs -q -t ext4 -L root -d "$root" -E offset=$((129 << 20)) "$disk" $((8192 - 129))M
qemu-img convert -f raw -O qcow2 "$disk" "$out.part"
mv "$out.part" "$out"
