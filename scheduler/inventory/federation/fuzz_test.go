package federation

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store/storetest"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
)

// A file is refused with its faults by line, or else applied, and then a repeat changes nothing.
func FuzzFederationFiles(f *testing.F) {
	for _, path := range []string{"../../schedulertest/federation.yaml", "../../../web/internal/simulation/testdata/federation.yaml"} {
		text, err := os.ReadFile(filepath.FromSlash(path))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	f.Add("sites: [&a {name: a, hosts: [{names: 'n[1-2]', cores: 1, memory: 1GB, labels: [x]}]}, {<<: *a, name: b}]")
	f.Add("templates: [{name: t, months: 1, budget: 0.5, hours: Mon, steering: {rebate: 5}}]\npools: [{name: p, kind: licence, size: 0}]")
	f.Add("sites: &a [*a]\n\tpools: {")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := readFile("fuzz.yaml", strings.NewReader(text))
		if err == nil && file.Images != nil {
			t.Skip("images are read from wherever the file says")
		}
		if err == nil && file.err() == nil {
			err = applyTwice(t, text)
		}
		if err != nil && !strings.HasPrefix(err.Error(), "fuzz.yaml") {
			t.Errorf("the refusal does not name the file: %v", err)
		}
	})
}

func applyTwice(t *testing.T, text string) error {
	st := storetest.Open(t)
	s := New(st, calendar.New(st, clockwork.NewFakeClockAt(models.Time(1_803_888_000).UTC())), disks.Folder{})
	if _, err := s.Apply(t.Context(), models.System(), "fuzz.yaml", strings.NewReader(text)); err != nil {
		return err
	}
	if report, err := s.Apply(t.Context(), models.System(), "fuzz.yaml", strings.NewReader(text)); err != nil || report.Changes != nil {
		t.Errorf("a repeat gives %q, %v", report.Changes, err)
	}
	return nil
}
