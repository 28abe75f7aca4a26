package access_test

import (
	"testing"

	"github.com/berth-portal/berth/models/must"
)

func TestATrustedClaimGivesALoginThatIsNobodyElses(t *testing.T) {
	w := newWorld(t)
	w.Apply("sites: [{name: cluster, driver: slurm, login_claim: uid, logins: {lead@example.org: lead01}}]")
	for _, step := range []struct {
		email, claimed, want string
		warned               bool
	}{
		{"member@example.org", "phys01", "phys01", false},
		{"member@example.org", "phys02", "phys02", false},
		{"other@example.org", "phys02", "", true},
		{"member@example.org", "root", "", true},
		{"member@example.org", "a,b", "", true},
		{"lead@example.org", "phys03", "lead01", false},
		{"other@example.org", "bio01", "bio01", false},
		{"other@example.org", "", "", false},
	} {
		id := identity(step.email, step.email)
		id.Texts = map[string]string{"uid": step.claimed}
		actor, login := w.signIn(id)
		logins, err := w.Store.LoginsOf(t.Context(), actor.ID)
		must.OK(w.t, err)
		got := ""
		for _, name := range logins {
			got += name
		}
		if got != step.want || (len(login.Warnings) > 0) != step.warned {
			t.Errorf("%s claims %q: has %q, with warnings %v", step.email, step.claimed, got, login.Warnings)
		}
	}
}
