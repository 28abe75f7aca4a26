package cloudinit

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/scheduler/site"
)

// MountTag is the name under which a host shares one of a guest's mounts.
func MountTag(i int) string { return "berth" + strconv.Itoa(i) }

// printing is a command that prints any text.
func printing(text string) string {
	return "echo " + base64.StdEncoding.EncodeToString([]byte(text)) + " | base64 -d"
}

const cannotMount = "cannot be mounted: use an image whose kernel has 9p"

// Unmounted gives a guest's trouble if its console says that it lacks a dataset. None of the guest's own words are in it.
func Unmounted(console string, guest site.Guest) string {
	if guest.Mounts == nil || !strings.Contains(console, cannotMount) {
		return ""
	}
	return "a dataset " + cannotMount
}

// mounter runs early in every boot, before the member's own scripts. It leaves word of a failure on the console, and for the launcher.
func mounter(folders []string) string {
	var lines strings.Builder
	lines.WriteString("#!/bin/sh\numask 022\n")
	for i, folder := range folders {
		fmt.Fprintf(&lines, `at=$(%s)
mountpoint -q "$at" || { mkdir -p "$at" && mount -t 9p -o ro,trans=virtio,version=9p2000.L,msize=524288,cache=loose %s "$at"; } ||
  echo "The dataset at $at %s." | tee /run/berth-unmounted >/dev/console
`, printing(folder), MountTag(i), cannotMount)
	}
	return lines.String()
}

// launcher runs a script as the guest's account, with its output on the console, and lets cloud-init finish meanwhile.
// As a unit of systemd's it hears of a shutdown while it still has its network and its files, and is waited for.
func launcher(guest site.Guest, script string) string {
	return fmt.Sprintf(`#!/bin/sh
[ ! -e /run/berth-unmounted ] || { echo "berth: exit 1" >/dev/console; exit 1; }
umask 077
account=$(%s)
%s >/run/berth-launch
chown "$account" /run/berth-launch
systemd-run --unit=berth --uid="$account" -p WorkingDirectory='~' -p 'After=network-online.target remote-fs.target' -p TimeoutStopSec=infinity \
  -p StandardOutput=file:/dev/console -p StandardError=inherit bash -l /run/berth-launch ||
  setsid runuser -l "$account" -c 'exec bash /run/berth-launch' </dev/null >/dev/console 2>&1 &
`, printing(cmp.Or(guest.Login, "root")), printing(script))
}
