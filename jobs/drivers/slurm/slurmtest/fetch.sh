#!/usr/bin/env bash
# Unpacks another Debian suite's Slurm so that it runs on this machine, once, and prints its folder.
#
#   fetch.sh SUITE
#
# trixie has Slurm 24.11, and forky 26.05. The folder has bin and plugins, and cannot be moved.
set -euo pipefail
umask 022
suite=$1
cache=${BERTH_TEST_CACHE:-/var/cache/berth-test}/slurm-$suite
apt=$cache/apt root=$cache/root

die() { echo "$*" >&2; exit 1; }

# download takes Slurm and all that it needs from the mirror that this machine uses, with an apt state of its own.
download() {
  local release mirror
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # shellcheck disable=SC2016 # apt expands it
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $release" 'Identifier: Packages' 'Component: main' | sed -n 1p)
  [[ $mirror ]] || die "apt has no source for $release"
  mkdir -p "$apt"/{empty,lists/partial,archives/partial}
  : >"$apt/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$apt/sources.list"
  cat >"$apt/apt.conf" <<CONF
Dir::Etc::SourceList "$apt/sources.list";
Dir::Etc::SourceParts "$apt/empty";
Dir::State "$apt";
Dir::State::Lists "$apt/lists";
Dir::State::status "$apt/status";
Dir::Cache "$apt";
Dir::Cache::Archives "$apt/archives";
Dir::Log "$apt";
Acquire::Languages "none";
#clear APT::Update;
#clear DPkg;
#clear Acquire::IndexTargets::deb::DEP-11;
CONF
  apt-get -qq -c "$apt/apt.conf" --error-on=any update
  apt-get -qq -c "$apt/apt.conf" --download-only --no-install-recommends install slurmctld slurmd slurmdbd slurm-client patchelf
}

# unpack gives the programs the suite's own loader and libraries, so that they need no chroot.
unpack() {
  local file name libs loader patchelf
  mkdir -p "$root" "$cache/bin"
  for file in "$apt"/archives/{lib,zlib,slurm,patchelf}*.deb; do dpkg -x "$file" "$root"; done
  chmod -R ug-s "$root"
  libs=$(dirname "$root"/usr/lib/*/libc.so.6)
  loader=$(find "$libs" -maxdepth 1 -name 'ld-linux*' -print -quit)
  patchelf=("$loader" --library-path "$libs" "$root/usr/bin/patchelf")
  # A library with a search path of its own would ignore the program's.
  for file in "$libs"/slurm-wlm/*.so "$libs"/libslurm*.so.*; do
    [ ! -f "$file" ] || "${patchelf[@]}" --remove-rpath "$file"
  done
  for file in "$root"/usr/bin/s* "$root"/usr/sbin/slurm*; do
    "${patchelf[@]}" --print-interpreter "$file" >/dev/null 2>&1 || continue
    "${patchelf[@]}" --set-interpreter "$loader" --force-rpath --set-rpath "$libs/slurm-wlm:$libs" "$file"
    name=${file##*/}
    ln -sf "$file" "$cache/bin/${name%-wlm}"
  done
  ln -sfn "$libs/slurm-wlm" "$cache/plugins"
}

[[ $suite =~ ^[a-z]+$ ]] || die "name a Debian suite, such as trixie"
mkdir -p "$cache"
exec 9>"$cache/lock"
flock 9
if [ ! -e "$cache/complete" ]; then
  rm -rf "$apt" "$root" "${cache:?}/bin"
  download >&2
  unpack
  rm -rf "$apt"
  touch "$cache/complete"
fi
echo "$cache"
