package federation_test

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func TestApplyNamesSettingsThatHaveNoEffect(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	for keys, want := range map[string]string{
		"driver: slurm, queue: easy":                                "queue: easy does not apply at site cluster",
		"driver: slurm, grace: 5m":                                  "grace does not apply",
		"driver: manual, idle: {after: 1h}":                         "idle does not apply",
		"driver: manual, uplink: 1Gb/s":                             "uplink does not apply",
		"driver: manual, queue: joint, uplink: 1Gb/s":               "",
		"driver: slurm, queue: easy, slurm: {cannot_reserve: true}": "",
		"driver: manual, queue: easy, grace: 5m":                    "",
	} {
		for range 2 { // It is said again when nothing changes.
			got := strings.Join(w.Apply("sites: [{name: cluster, "+keys+"}]").Ineffective, "\n")
			if !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("%s: got %q, want %q", keys, got, want)
			}
		}
	}
}
