package session

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
)

// What a process publishes is pasted into shells, so none of it may need quoting.
func FuzzReports(f *testing.F) {
	for _, report := range []string{"berth: master port=8786 host=n1\nberth: ready\n", "[ 1.2] berth: worker a=$(b) c='d'\r\n", "berth: checkpoint 3\nberth: exit 1\n"} {
		f.Add(report)
	}
	f.Fuzz(func(t *testing.T, report string) {
		p := OfMachines([]models.Launch{{}}, []models.Machine{{State: models.Running, Console: report}})[0]
		read(&p)
		if p.Running == (p.ExitCode != nil) {
			t.Errorf("it is both running and over, or neither: %+v", p)
		}
		for _, published := range []map[string]string{p.Progress.Master, p.Progress.Worker} {
			for key, value := range published {
				if len(published) > 32 || !models.IsText(key+value) || strings.ContainsAny(key+value, " \t\r\n'\"`$;&|<>(){}*?!#~\\") {
					t.Errorf("it published %q=%q", key, value)
				}
			}
		}
	})
}
