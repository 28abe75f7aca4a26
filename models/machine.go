package models

import (
	"strconv"
	"strings"
)

// MachineState is what a site says of a machine.
type MachineState string

// The states of a machine.
const (
	Booting   MachineState = "booting"
	Running   MachineState = "running"
	Migrating MachineState = "migrating"
	Stopping  MachineState = "stopping"
	// Off is a machine that shut itself down, and Gone one that has been removed.
	Off    MachineState = "off"
	Gone   MachineState = "gone"
	Broken MachineState = "broken"
	// Unreachable is a machine whose host does not answer. It may well be running.
	Unreachable MachineState = "unreachable"
)

// MaxConsole is how much of the end of a console log is kept.
const MaxConsole = 16 * KiB

// Machine is the guest in one slot of a booking, as last observed.
type Machine struct {
	BookingID ID  `gorm:"primaryKey"`
	Part      int `gorm:"primaryKey"`
	Rank      int `gorm:"primaryKey"`
	// Name is what the site calls it, and Host where it really is.
	Name  string
	Host  string
	State MachineState
	// AssumedUp says that it gave no sign of having booted, and counts as running since its site's boot time has passed.
	AssumedUp bool
	// ServerID is the site's own for it, where names are not enough.
	ServerID string
	// Trouble says why it is broken, or why it could not be migrated.
	Trouble string
	// MembersFault says that it is broken by its own word, which the member's image or user data decides. It is not stored.
	MembersFault bool `gorm:"-"`
	// Address and Port are where its SSH server is reached, once that is known. Port zero is 22.
	Address string
	Port    int
	Console string
	// Login is the image's, and is filled in when a machine is read.
	Login string `gorm:"-"`
}

// CanBeSaved reports whether its disk can be copied now.
func (m Machine) CanBeSaved() bool { return m.State == Running || m.State == Off }

// SSH gives the command that logs in, or nothing if the machine cannot be reached.
func (m Machine) SSH() string {
	if m.Address == "" || m.State != Running && m.State != Migrating {
		return ""
	}
	command := "ssh "
	if m.Port != 0 {
		command += "-p " + strconv.Itoa(m.Port) + " "
	}
	return command + strings.TrimPrefix(m.Login+"@", "@") + m.Address
}
