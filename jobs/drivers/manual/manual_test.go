package manual

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/site/sitetest"
)

func TestContract(t *testing.T) {
	sitetest.Run(t, sitetest.Subject{
		Open:    func() site.Driver { return Driver{} },
		Work:    site.Work{Site: models.Site{Driver: models.DriverManual}, Slots: []site.Slot{{Host: models.Host{Name: "n01"}}}},
		Running: func(site.Work) int { return 0 },
		Await: func(t *testing.T, what string, condition func() bool) {
			if !condition() {
				t.Fatalf("it should be so at once: %s", what)
			}
		},
	})
}
