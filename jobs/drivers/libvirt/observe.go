package libvirt

import (
	"cmp"
	"strings"

	virt "github.com/digitalocean/go-libvirt"

	"github.com/berth-portal/berth/jobs/drivers/internal/cloudinit"
	"github.com/berth-portal/berth/models"
)

func (p place) observe() (slotObservation, error) {
	h, g, err := p.find()
	if err != nil {
		return slotObservation{}, err
	}
	pool, err := h.pool()
	if err != nil {
		return slotObservation{}, h.explain(err)
	}
	if g != nil {
		return p.describe(g, pool)
	}
	if volumes, err := pool.names(p.name + "."); volumes == nil {
		return slotObservation{}, h.explain(err)
	}
	seen := p.sighting(models.Broken)
	seen.Trouble = "its domain was removed from the host"
	return seen, nil
}

func (p place) describe(g *guest, pool *pool) (slotObservation, error) {
	busy, err := g.busy()
	if err != nil {
		return slotObservation{}, g.host.explain(err)
	}
	seen := p.sighting(models.Booting)
	seen.Console = pool.console(p.name, models.MaxConsole)
	// Once a guest has shown that it is ready, nothing that it prints is held against it.
	var boot string
	if !g.tag.Ready {
		boot = pool.console(p.name, readyWindow)
	} else if g.tag.Assumed {
		boot = seen.Console
	}
	switch unmounted := cloudinit.Unmounted(boot, p.work.Guest); {
	case busy && g.tag.MovingTo != "":
		seen.State, seen.ready = models.Migrating, g.tag.Ready
	case unmounted != "" && p.work.Launches == nil: // A session's launcher reports it instead.
		seen.State, seen.Trouble, seen.MembersFault = models.Broken, unmounted, true
	case g.running():
		seen.ready, seen.AssumedUp = p.ready(g, boot)
		if seen.ready {
			seen.State = models.Running
		}
	default:
		seen.State, seen.Trouble = g.whyStill()
		seen.ready = seen.State == models.Off
	}
	if g.running() || seen.State == models.Migrating {
		seen.Address, seen.Port = g.sshAddress()
	}
	if g.active() && g.tag.Stopping != 0 {
		seen.State, seen.ready = models.Stopping, false
	}
	if !busy && (g.running() || seen.State == models.Off) {
		// What is not stored now is seen again, and stored then.
		_ = g.noteStart(p.now())
		_ = g.note(func(t *tag) {
			t.Ready, t.Assumed, t.Off = t.Ready || seen.ready, t.Assumed || seen.AssumedUp, seen.State == models.Off
		})
	}
	seen.started = models.Time(g.tag.Started)
	// A connection that was lost halfway must not pass for an empty console.
	return seen, g.host.explain(g.host.ctx.Err())
}

func (p place) ready(g *guest, console string) (ready, assumed bool) {
	if g.tag.Ready {
		return true, g.tag.Assumed
	}
	if text := p.settings().ReadyText; text != "" {
		return strings.Contains(console, text), false
	}
	return cloudinit.Booted(console, p.work, cmp.Or(models.Time(g.tag.Started), p.now()), p.now())
}

// whyStill explains a guest that is not running.
func (g *guest) whyStill() (state models.MachineState, trouble string) {
	paused := func(reason virt.DomainPausedReason) bool {
		return g.state == virt.DomainPaused && g.reason == int32(reason)
	}
	switch {
	case g.neverRan() && g.tag.Trouble != "":
		return models.Broken, "it could not be booted: " + g.tag.Trouble
	case g.neverRan(), paused(virt.DomainPausedStartingUp), paused(virt.DomainPausedMigration):
		return models.Booting, ""
	case g.offBecause(virt.DomainShutoffShutdown), g.state == virt.DomainShutdown, paused(virt.DomainPausedShuttingDown),
		// To be saved, one that is off is started without being let run, and then destroyed.
		g.tag.Off:
		return models.Off, ""
	case paused(virt.DomainPausedIoerror) && g.tag.Ready:
		// Its work is on that disk, and goes on once there is room. If there is none yet, it pauses again.
		_ = g.host.DomainResume(g.Domain)
		return models.Booting, "it is paused, since it cannot write to its disk; the host's may be full"
	case paused(virt.DomainPausedIoerror):
		return models.Broken, "it cannot write to its disk; the host's may be full"
	case g.offBecause(virt.DomainShutoffDestroyed):
		return models.Broken, "it was powered off on its host"
	case g.offBecause(virt.DomainShutoffUnknown):
		return models.Broken, "it stopped when its host went down"
	case !g.active(), g.state == virt.DomainCrashed, paused(virt.DomainPausedCrashed):
		return models.Broken, "its QEMU process ended unasked"
	default:
		// An operator paused it, or it went to sleep. It can go on, so it is not given up.
		return models.Booting, ""
	}
}
