package sitetest

import (
	"crypto/rand"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

type surveyorTrial struct {
	trial
	hosts []models.Host
}

// RunSurveyor tests a driver that is a surveyor too. The hosts must all be sound, and include those of the work.
func RunSurveyor(t *testing.T, subject Subject, hosts []models.Host) {
	for _, test := range []struct {
		name string
		run  func(surveyorTrial, site.Work)
	}{
		{"a sound site passes its test", surveyorTrial.passes},
		{"the known hosts are discovered", surveyorTrial.discovers},
		{"what Berth made is found, and can be removed", surveyorTrial.findsAndRemoves},
		{"another installation's machines are foreign", surveyorTrial.tellsMarksApart},
	} {
		t.Run(test.name, func(t *testing.T) {
			work := subject.Work
			work.UID = rand.Text()
			test.run(surveyorTrial{trial{t, subject}, hosts}, work)
		})
	}
}

func (t surveyorTrial) passes(work site.Work) {
	checks := t.surveyor().Test(t.Context(), work.Site, t.hosts)
	if len(checks) == 0 || slices.ContainsFunc(checks, func(c models.Check) bool { return c.What == "" || c.Problem != "" }) {
		t.Fatalf("checks: %+v", checks)
	}
	reports := t.survey(work.Site).Hosts
	for _, host := range t.hosts {
		if !slices.ContainsFunc(reports, func(r site.HostReport) bool { return r.Name == host.Name && r.Down == "" }) {
			t.Errorf("%s is not reported as up: %+v", host.Name, reports)
		}
	}
}

func (t surveyorTrial) discovers(work site.Work) {
	found, err := t.surveyor().Discover(t.Context(), work.Site, t.hosts)
	if err != nil {
		t.Fatal(err)
	}
	for _, host := range t.hosts {
		if !slices.ContainsFunc(found, func(h models.Host) bool { return h.Name == host.Name && h.ID == 0 && h.Cores > 0 && h.Memory > 0 }) {
			t.Errorf("%s is not among %+v", host.Name, found)
		}
	}
}

func (t surveyorTrial) findsAndRemoves(work site.Work) {
	other := work
	other.UID = rand.Text()
	t.start(work)
	t.start(other)
	found := t.made(work.Site, work.UID)
	if len(found) != len(work.Slots) {
		t.Fatalf("found %+v for %d slots", found, len(work.Slots))
	}
	for _, made := range found {
		if made.Part != work.Part || !slices.ContainsFunc(work.Slots, func(s site.Slot) bool { return s.Rank == made.Rank && s.Host.Name == made.Host }) {
			t.Errorf("%+v is in no slot", made)
		}
	}
	for _, made := range slices.Concat(found, found) {
		if err := t.surveyor().Remove(t.Context(), work.Site, t.hosts, made); err != nil {
			t.Fatal(err)
		}
	}
	t.Await(t.T, "the survey finds nothing of it", func() bool { return len(t.made(work.Site, work.UID)) == 0 })
	t.expectRunning(work, 0)
	t.expectRunning(other, t.Starts)
	t.stop(other)
}

func (t surveyorTrial) tellsMarksApart(work site.Work) {
	t.start(work)
	theirs := work.Site
	theirs.Mark = "other" + work.Site.Mark
	if survey := t.survey(theirs); len(survey.Made) != 0 || len(survey.Foreign) < len(work.Slots) {
		t.Errorf("another installation sees %+v", survey)
	}
	t.stop(work)
}

func (t surveyorTrial) surveyor() site.Surveyor { return t.Open().(site.Surveyor) }

func (t surveyorTrial) survey(s models.Site) site.Survey {
	t.Helper()
	survey, err := t.surveyor().Survey(t.Context(), s, t.hosts)
	if err != nil {
		t.Fatal(err)
	}
	return survey
}

func (t surveyorTrial) made(s models.Site, uid string) []site.Made {
	return slices.DeleteFunc(t.survey(s).Made, func(m site.Made) bool { return m.UID != uid })
}
