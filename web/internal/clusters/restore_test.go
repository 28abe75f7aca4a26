//go:build full

package clusters

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
	"github.com/berth-portal/berth/web/internal/backup"
)

func (p portal) unknown() (keys []string) {
	condition, err := p.Survey().Condition(p.Context(), models.System(), p.north().ID)
	must.OK(p.T, err)
	for _, orphan := range condition.Unknown() {
		keys = append(keys, orphan.Key())
	}
	return keys
}

func TestWhatWasBookedAfterARestoredBackupWaitsForAnOperator(t *testing.T) {
	t.Parallel()
	c := slurmtest.Start(t, 2)
	today, file := start(t, siteOn("north", c, "")), filepath.Join(t.TempDir(), "yesterday.zip")
	_, err := backup.Write(t.Context(), today.App, file, false)
	must.OK(today.T, err)
	lost := today.state(today.book(0, `"script": "sleep 600", `+oneHost), "active")
	today.Stop()
	running := func() int { return len(strings.Fields(c.Run("squeue", "-h", "-t", "running", "-o", "%A"))) }

	options := apptest.Options{}
	options.Settings.SurveyEvery = "1s"
	p := portal{T: t, Running: apptest.Start(t, options)}
	p.member = apptest.Client{Address: p.Address + "/api/v1", Token: today.member.Token}
	_, err = backup.Restore(t.Context(), p.App, file)
	must.OK(p.T, err)
	if !p.north().Paused {
		t.Fatal("the site is not paused")
	}
	next := p.book(time.Hour, oneHost)
	p.await("its reservation and its job are listed", func() bool { return len(p.unknown()) == 2 })

	must.OK(p.T, p.Reservations.Pause(t.Context(), models.System(), "north", false))
	p.secured(next)
	if c.Reservations()[lost.Parts[0].Reservation] == nil || running() != 1 || next.ID == lost.ID {
		t.Fatalf("booking %s is secured, and there are %v and %d jobs", next.ID, c.Reservations(), running())
	}
	p.call(http.MethodPost, "/bookings", request(0, `"parts": [{"hosts": 2}]`), http.StatusConflict)

	keys := p.unknown()
	must.OK(p.T, p.Survey().RemoveUnknown(t.Context(), models.System(), "north", keys[1:]))
	p.await("the job alone is gone", func() bool { return running() == 0 && len(p.unknown()) == 1 })
	must.OK(p.T, p.Survey().RemoveUnknown(t.Context(), models.System(), "north", keys[:1]))
	p.await("the reservation is gone", func() bool { return len(c.Reservations()) == 1 && p.unknown() == nil })
}

// A database may also come back by PostgreSQL's own tools, which skip no IDs.
func TestANewBookingNeverGetsTheIDOfAnUnknownOne(t *testing.T) {
	t.Parallel()
	c := slurmtest.Start(t, 2)
	p := start(t, siteOn("north", c, ""))
	theirs := "berth-" + p.north().Mark + "-1-1"
	c.Run("scontrol", "create", "reservation", "ReservationName="+theirs, "StartTime=now", "Duration=5", "Nodes=n1", "Users=root")
	p.await("it is counted", func() bool { return !p.fits(time.Minute, `"parts": [{"hosts": 2}]`) })
	if b := p.secured(p.book(time.Hour, oneHost)); b.ID == "1" {
		t.Error("it has the same ID")
	}
	p.has(c, theirs, "Nodes=n1", "Users=root")
}
