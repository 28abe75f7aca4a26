//go:build full

package openstack

import (
	"slices"
	"strconv"
	"testing"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"

	"github.com/berth-portal/berth/jobs/drivers/openstack"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/site/sitetest"
)

func (b *bed) subject() sitetest.Subject {
	return sitetest.Subject{
		Open: func() site.Driver { return new(openstack.Driver) },
		Work: b.work(host2), Starts: 1, Await: await,
		Running: func(work site.Work) int {
			return len(slices.DeleteFunc(b.servers(work.UID), func(s servers.Server) bool { return s.Metadata["berth_part"] != strconv.Itoa(work.Part) }))
		},
	}
}

func TestDriverContract(t *testing.T) {
	t.Parallel()
	sitetest.Run(t, newBed(t).subject())
}

func TestSurveyorContract(t *testing.T) {
	t.Parallel()
	sitetest.RunSurveyor(t, newBed(t).subject(), bothHosts)
}

func TestStagerContract(t *testing.T) {
	t.Parallel()
	b := newBed(t)
	sitetest.RunStager(t, sitetest.StagerSubject{
		Open: func() site.Stager { return new(openstack.Driver) },
		Copy: b.copyOn(host1), Content: disk,
		Whole: func() int {
			return len(slices.DeleteFunc(b.images(), func(image object) bool { return image["status"] != "active" }))
		},
		Traces: func() int { return len(b.images()) + b.others() },
	})
}
