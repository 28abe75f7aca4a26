package accounts_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/accounts"
	"github.com/berth-portal/berth/scheduler/inventory/federation"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/scheduler/site"
)

// accounting reads lines such as "science/phys: ann bob*", with a star on a coordinator. One with two has no association there.
func accounting(lines ...string) *models.Accounting {
	a := &models.Accounting{Accounts: map[string]models.Account{}, Users: map[string]models.ClusterUser{}, HasCoordinators: true}
	for _, line := range append(lines, "root: root", "service: berth") {
		account, words, _ := strings.Cut(line, ":")
		var parent string
		if above, below, nested := strings.Cut(account, "/"); nested {
			parent, account = above, below
		}
		a.Accounts[account] = models.Account{Parent: parent}
		for word := range strings.FieldsSeq(words) {
			login := strings.TrimRight(word, "*")
			user := a.Users[login]
			if word != login {
				user.Coordinates = append(user.Coordinates, account)
			}
			if !strings.HasSuffix(word, "**") {
				user.Associations = append(user.Associations, models.Association{Account: account})
			}
			a.Users[login] = user
		}
	}
	return a
}

type loginNode struct {
	site.Accountant
	fault error
}

func (n *loginNode) Surroundings(context.Context, models.Site, []string) (site.Surroundings, error) {
	return site.Surroundings{Self: "berth", TimeZone: "Europe/Berlin", System: map[string]bool{"backup": true}}, n.fault
}

func describe(t *testing.T, a *models.Accounting) site.Description {
	host := models.Host{Name: "n1", Node: models.Node{Partitions: []string{"main"}}}
	host.Size = models.Size{Cores: 8, Memory: 16 * models.GiB}
	return site.Description{
		Surroundings: must.Get(new(loginNode).Surroundings(t.Context(), models.Site{}, nil)), Hosts: []models.Host{host},
		Rules: &models.ClusterRules{Name: "north", HasAccounting: true, Partitions: []models.Partition{{Name: "main"}}, Accounting: a},
	}
}

func imported(t *testing.T, found site.Description) (file, notes string) {
	text, lines, err := federation.Import(found, federation.ImportOptions{Slurm: models.SlurmSettings{Email: "{login}@example.org", FollowAccounts: true}})
	must.OK(t, err)
	return string(text), strings.Join(lines, "\n")
}

type world struct {
	*testing.T
	*schedulertest.World
	node *loginNode
	file string
}

// adopt applies the file that an import gives for some accounts.
func adopt(t *testing.T, lines ...string) *world {
	file, _ := imported(t, describe(t, accounting(lines...)))
	return &world{t, schedulertest.New(t, file), new(loginNode), file}
}

func (w *world) site(name string) *models.Site {
	return must.Get(w.Calendar.Snapshot(w.Context())).Inventory.SiteNamed(name)
}

// tryFollow stores a reading as the duty that reads the rules does, and follows it.
func (w *world) tryFollow(name string, a *models.Accounting, problem string) error {
	id := w.site(name).ID
	must.OK(w.T, w.Calendar.Write(w.Context(), func(tx *calendar.Tx) error {
		tx.InventoryChanged()
		must.OK(w.T, tx.SaveClusterRules(w.Context(), id, describe(w.T, a).Rules))
		return tx.NoteAccountingProblem(w.Context(), id, problem)
	}))
	return must.ErrorOf((&accounts.Service{Store: w.Store, Calendar: w.Calendar, Accountant: w.node}).Follow(w.Context(), id))
}

func (w *world) follow(lines ...string) {
	w.Helper()
	must.OK(w.T, w.tryFollow("north", accounting(lines...), ""))
}

// want compares the communities, written as accounting reads accounts.
func (w *world) want(lines ...string) {
	w.Helper()
	var got []string
	for _, community := range must.Get(w.Store.Communities(w.Context())) {
		line := community.Name + ":"
		for _, member := range must.Get(w.Store.Members(w.Context(), community.ID)) {
			line += " " + strings.TrimSuffix(member.Email, "@example.org")
			if member.Role() == models.RoleAdmin {
				line += "*"
			}
		}
		got = append(got, line)
	}
	slices.Sort(got)
	if !slices.Equal(got, lines) {
		w.Fatalf("got %q, want %q", got, lines)
	}
}

func (w *world) wantLogins(want string) {
	w.Helper()
	var got []string
	for _, login := range must.Get(w.Store.LoginsAt(w.Context(), w.site("north").ID)) {
		got = append(got, login.Name)
	}
	if strings.Join(got, " ") != want {
		w.Fatalf("the logins are %q, want %q", got, want)
	}
}

func (w *world) edited(old, replacement string) string {
	if !strings.Contains(w.file, old) {
		w.Fatalf("no %q in\n%s", old, w.file)
	}
	return strings.Replace(w.file, old, replacement, 1)
}

func TestMembersAdminsAndLoginsFollow(t *testing.T) {
	w := adopt(t, "phys: ann* bob cy", "ml: bob")
	w.follow("phys: ann* bob cy", "ml: bob")
	version := must.Get(w.Store.Stamp(w.Context())).Version
	must.OK(t, must.ErrorOf((&accounts.Service{Store: w.Store, Calendar: w.Calendar, Accountant: w.node}).Follow(w.Context(), w.site("north").ID)))
	if must.Get(w.Store.Stamp(w.Context())).Version != version {
		t.Error("following wrote, with nothing to change")
	}

	w.follow("phys: ann dee* backup", "ml: bob")
	w.want("ml: bob", "phys: ann dee*")
	w.wantLogins("ann bob dee")

	report := w.Apply(w.file)
	if len(report.Changes) > 0 || !slices.Contains(report.Kept, "admin ann@example.org of phys: removed by a cluster's accounts") {
		t.Errorf("the old file gives %+v", report)
	}
	w.want("ml: bob", "phys: ann dee*")
	w.wantLogins("ann bob dee")

	newer, _ := imported(t, describe(t, accounting("phys: ann dee*", "ml: bob")))
	if report := w.Apply(newer); len(report.Kept) > 0 {
		t.Errorf("a new import gives %+v", report)
	}
	w.follow("phys: ann cy", "ml: bob")
	w.want("ml: bob", "phys: ann cy")
	w.wantLogins("ann bob cy")
}

func TestOneWhoLeftBeforeTheFirstReadingIsRemoved(t *testing.T) {
	w := adopt(t, "phys: ann bob")
	w.follow("phys: ann")
	w.want("phys: ann")
	w.Overwrite(w.file)
	w.want("phys: ann bob")
	w.follow("phys: ann")
	w.want("phys: ann")
}

func TestRolesFromElsewhereStay(t *testing.T) {
	w := adopt(t, "phys: ann bob cy dee")
	w.Apply(w.edited("    members:\n", "    admins: [ann@example.org]\n    members:\n      - guest@example.org\n"))
	w.follow("phys: ann bob cy dee")
	ctx, people := t.Context(), access.New(w.Store, w.Clock)
	if err := people.RemoveMember(ctx, models.System(), "phys", w.Actor("dee@example.org").ID); err == nil || !strings.Contains(err.Error(), "sacctmgr") {
		t.Errorf("removing a followed member gives %v", err)
	}
	must.OK(t, people.ChangeRole(ctx, models.System(), "phys", w.Actor("bob@example.org").ID, models.RoleAdmin))
	cy := w.Actor("cy@example.org")
	must.OK(t, w.Store.AddGrant(ctx, models.Grant{PersonID: cy.ID, Scope: cy.Grants[0].Scope, Source: models.SourceClaim}))
	must.Get(w.Sites().SetLogin(ctx, models.System(), "north", "eve.long@example.org", "eve"))

	w.follow("phys: eve")
	w.want("phys: ann* bob* cy eve.long guest")
	w.follow("phys:")
	w.want("phys: ann* bob* cy guest")
	w.wantLogins("eve")
}

func TestNobodyIsRemovedOnADoubtfulReading(t *testing.T) {
	w := adopt(t, "phys: ann* bob")
	w.follow("phys: ann* bob")

	must.OK(t, w.tryFollow("north", accounting("phys:"), "slurmdbd is down"))
	uncoordinated := accounting("phys: ann bob")
	uncoordinated.HasCoordinators = false
	must.OK(t, w.tryFollow("north", uncoordinated, ""))
	unlisted := accounting("phys: bob")
	unlisted.Users["ann"] = models.ClusterUser{Associations: []models.Association{{Account: "phys"}}, Unlisted: true}
	must.OK(t, w.tryFollow("north", unlisted, ""))
	emptied := accounting()
	delete(emptied.Users, "berth")
	if err := w.tryFollow("north", emptied, ""); err == nil {
		t.Error("an empty database was no fault")
	}
	w.node.fault = errors.New("ssh failed")
	if err := w.tryFollow("north", accounting("phys: ann* bob cy"), ""); !errors.Is(err, w.node.fault) {
		t.Error(err)
	}
	w.want("phys: ann* bob")
	w.wantLogins("ann bob")
}

func TestANewAccountGetsACommunityOfItsOwn(t *testing.T) {
	w := adopt(t, "phys: ann")
	w.Apply("communities: [{name: Chem, members: [other@example.org]}]")
	w.file = w.edited("      follow_accounts: true\n", "      follow_accounts: true\n      skip_accounts: [staff]\n")
	w.Apply(w.file)
	now := []string{"phys: ann", "life: ann**", "life/bio: bob", "chem: cy", "staff: dee", "empty:"}
	w.follow(now...)
	w.want("Chem: other", "bio: ann* bob", "chem-2: cy", "phys: ann")
	w.wantLogins("ann bob cy")

	schedulertest.WantChanges(t, w.Apply(w.file))
	contract := must.Get(w.Store.ContractNamed(t.Context(), "bio-north"))
	if account := w.site("north").Settings.Slurm.Jobs.Accounts[contract.Name]; account != "bio" || !contract.Default || contract.Prices.CoreHour.String() != "1" {
		t.Errorf("account %q, contract %+v", account, contract)
	}
	newer, _ := imported(t, describe(t, accounting(now[:3]...)))
	w.Apply(strings.ReplaceAll(newer, "core_hour: 1", "core_hour: 2"))
	if price := must.Get(w.Store.ContractNamed(t.Context(), "bio-north")).Prices.CoreHour.String(); price != "2" {
		t.Errorf("the file's price did not win: %s", price)
	}
}

func TestWhatFollowingGaveGoesWithTheKey(t *testing.T) {
	w := adopt(t, "phys: ann bob")
	w.follow("phys: ann cy")
	w.Apply(w.edited("      follow_accounts: true\n", ""))
	w.follow("phys: dee")
	w.want("phys: ann")
	w.wantLogins("ann")
}

func TestARoleStaysWhileAnyClusterGivesIt(t *testing.T) {
	w := adopt(t, "phys: ann")
	w.Apply(`sites: [{name: south, driver: slurm, logins: {bob@example.org: b}, slurm: {follow_accounts: true, accounts: {phys-north: p}}}]`)
	w.follow("phys: ann bob")
	must.OK(t, w.tryFollow("south", accounting("p: b unknown", "other: b"), ""))
	w.follow("phys: ann")
	w.want("phys: ann bob")
	must.OK(t, w.tryFollow("south", accounting("p:"), ""))
	w.want("phys: ann")
}

func TestMoreChangesThanOneTransactionTakes(t *testing.T) {
	w, line := adopt(t, "phys: ann"), "phys: ann"
	for i := range 1100 {
		line += fmt.Sprintf(" u%04d", i)
	}
	w.follow(line)
	w.want(line)
}
