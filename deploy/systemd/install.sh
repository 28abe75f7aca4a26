#!/bin/sh
# Makes Berth's account and folders, and installs its units. It starts nothing, and keeps the settings that are there.
#
#   install.sh [--sudo]
#
# --sudo opens the sandbox, from then on, for sites that need sudo on this machine.
set -eu
cd "$(dirname "$0")"
fail() { echo "install.sh: $1" >&2; exit 1; }
[ "$*" = "" ] || [ "$*" = --sudo ] || fail "the only option is --sudo"
[ "$(id -u)" = 0 ] || fail "run this as root"
[ -x /usr/local/bin/berth ] || fail "install the program first, as /usr/local/bin/berth"

id berth >/dev/null 2>&1 || useradd --system --user-group --home-dir /var/lib/berth --shell /usr/sbin/nologin berth
install -d -m 700 -o berth -g berth /var/lib/berth /var/backups/berth
install -d -m 750 -g berth /etc/berth
[ -e /etc/berth/berth.env ] || install -m 600 ../berth.env.example /etc/berth/berth.env

units=/usr/local/lib/systemd/system
install -D -m 644 -t "$units" ./*.service ./*.timer
install -D -m 644 -t "$units/berth-.service.d" berth-.service.d/*.conf
install -m 755 berthctl /usr/local/bin
if [ "$*" = --sudo ]; then
  mkdir -p /etc/systemd/system/berth-.service.d
  ln -sf /dev/null /etc/systemd/system/berth-.service.d/no-sudo.conf
fi
systemctl daemon-reload
echo "Installed. The settings are in /etc/berth/berth.env; to take them up: systemctl restart berth-serve && berthctl doctor"
