package booking_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// newCluster has a1 and a2 in the partitions brief and long, and b1, of the same hardware, in other. The member's login and the lead's are in one account.
func newCluster(t *testing.T, change func(*models.ClusterRules)) *World {
	w := NewWorld(t, `sites: [{name: cluster, driver: slurm, logins: {member@example.org: me, lead@example.org: lead}, hosts: [{names: "a[1-2],b1", cores: 8, memory: 8GiB}]}]`)
	inPhys := func() models.ClusterUser {
		return models.ClusterUser{DefaultAccount: "phys", Associations: []models.Association{{Account: "phys", QOS: []string{"normal"}}}}
	}
	rules := &models.ClusterRules{
		Enforces:   models.Enforcement{Associations: true, Limits: true},
		Partitions: []models.Partition{{Name: "brief", Default: true, MaxTime: 2 * Hour}, {Name: "long", MaxTime: 8 * Hour}, {Name: "other", MaxTime: 4 * Hour}},
		Nodes: []models.NodeGroup{
			{Names: []string{"a1", "a2"}, Partitions: []string{"brief", "long"}, Cores: 8, Threads: 1}, {Names: []string{"b1"}, Partitions: []string{"other"}, Cores: 8, Threads: 1},
		},
		Accounting: &models.Accounting{Accounts: map[string]models.Account{"phys": {}}, Users: map[string]models.ClusterUser{"me": inPhys(), "lead": inPhys()}},
	}
	change(rules)
	w.Write(func(tx *calendar.Tx) error {
		tx.InventoryChanged()
		return tx.SaveClusterRules(w.Context(), tx.Snapshot().Inventory.SiteNamed("cluster").ID, rules)
	})
	return w
}

func scriptFor(hosts int, hours float64) models.Request {
	req := AtSite("cluster", hosts, 10, 10+hours)
	req.Run.Script = "solve"
	return req
}

func TestOneJobKeepsToOnePartitionThatAllowsIt(t *testing.T) {
	w := newCluster(t, func(*models.ClusterRules) {})
	w.ExpectInvalid(w.TryBook(scriptFor(3, 1)), "parts[0].site", "one job cannot span Slurm's partitions")
	w.ExpectInvalid(w.TryBook(scriptFor(1, 9)), "duration", "MaxTime")
	Equal(w, "for six hours", fmt.Sprint(w.MustBook(scriptFor(2, 6)).Seating[0].Hosts), "[a1 a2]")
	Equal(w, "a third host, for that long", w.Refusal(scriptFor(1, 6)).Shortages[0].What, "hosts at cluster")
	w.MustBook(scriptFor(1, 4))

	// A reservation alone is no job, and the name of the hardware still stands for all of it.
	whole := AtSite("cluster", 3, 20, 40)
	whole.Parts[0].Class = "8c-8GiB"
	w.MustBook(whole)
}

func TestARunningJobIsExtendedOnlyAsFarAsItsOwnPartitionAllows(t *testing.T) {
	w := newCluster(t, func(*models.ClusterRules) {})
	b := w.MustBook(scriptFor(2, 1))
	w.Begin(b)
	refusal := ErrorAs[*models.Refusal](w, w.TryAmend(b, models.Amendment{Duration: new(3 * Hour)}))
	Equal(w, "the rule", strings.Contains(refusal.Error(), "MaxTime of the partition brief"), true)
	Equal(w, "what is offered", refusal.Alternatives[0].Length(), 2*Hour)
}

func TestAnAccountsLimitCountsAllItsCommunitysBookings(t *testing.T) {
	w := newCluster(t, func(rules *models.ClusterRules) {
		rules.Accounting.Accounts["phys"] = models.Account{Caps: []models.Cap{{Name: "GrpTRES", Of: models.ResourceCPU, Amount: 20}}}
	})
	must.Get(w.Book(w.Context(), w.Actor("lead@example.org"), AtSite("cluster", 2, 10, 12), ""))
	refusal := w.Refusal(AtSite("cluster", 1, 11, 13))
	Equal(w, "what is short", refusal.Shortages[0].Needed+" of "+refusal.Shortages[0].Free, "8 of 4")
	Equal(w, "when it works", refusal.Alternatives[0].Start, At(12))
}

func TestWhoeverHasNoLoginBooksThereOnlyByNamingTheSite(t *testing.T) {
	w := newCluster(t, func(*models.ClusterRules) {})
	w.Write(func(tx *calendar.Tx) error {
		return tx.DeleteLogin(w.Context(), w.Member.ID, tx.Snapshot().Inventory.SiteNamed("cluster").ID)
	})
	w.MustBook(AtSite("cluster", 1, 10, 11))
	anywhere := AtSite("", 1, 10, 11)
	anywhere.Parts[0].Class = "8c-8GiB"
	w.ExpectInvalid(w.TryBook(anywhere), "parts[0].class", "no host matches")
}
