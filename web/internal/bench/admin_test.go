//go:build bench

package bench

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// TestAdmin has one community of 5,000 members, each with a quota of their own, and a year's book.
func TestAdmin(t *testing.T) {
	const people = 5000
	onBoth(t, func(t *testing.T, database string, shared bool) {
		in, w := apptest.Install(t, shared), yearOfBookings()
		a := services(t, in.Settings)
		var members, quotas []string
		for i := range people {
			members, quotas = append(members, member(i)), append(quotas, member(i)+": {credits: 1000000000}")
		}
		file := strings.Replace(federation(bookHosts, 1), "    members:", "    admins: "+member(0)+"\n    quotas: {"+strings.Join(quotas, ", ")+"}\n    members:", 1)
		var applying, exporting, renaming timings
		applying.time(func() { in.Admin(file+"      - "+strings.Join(members[10:], "\n      - "), "apply", "-") })
		var actors []models.Actor
		for _, m := range must.Get(a.Store.Members(t.Context(), 1)) {
			actors = append(actors, models.Actor{Person: m.Person, Grants: m.Grants})
		}
		keep(t, a, actors, w.fill())
		month := chargeEach(t, a, w.bookings)
		must.Do(a.Bookings.Tidy(t.Context()))
		addMillionEntries(t, in.Settings, "")

		login := must.Get(a.Access.SignIn(t.Context(), models.Identity{Issuer: "bench", Subject: "0", VerifiedEmail: member(0)}))
		portal := in.Serve()
		admin := apptest.Client{Address: portal.Address, Login: login.Secret, Token: must.Get(a.Access.TokenFor(t.Context(), models.System(), member(0)))}
		get := func(path string) (took timings) {
			took.time(func() {
				if status, answer := admin.Call(t, http.MethodGet, path, ""); status != http.StatusOK {
					t.Fatalf("%s: %d %s", path, status, answer)
				}
			})
			return took
		}
		year := fmt.Sprintf("?month=%s&to=%s", month, month.Add(12))
		for _, path := range []string{
			"/api/v1/communities/c0/members", "/api/v1/communities/c0/quotas", "/api/v1/communities/c0/quotas/default", "/api/v1/approvals", "/api/v1/audit",
			"/api/v1/communities/c0/usage", "/api/v1/communities/c0/usage" + year, "/api/v1/contracts/c0-silver/statements/" + month.String(),
			"/communities/c0", "/communities/c0/usage", "/communities/c0/usage" + year, "/contracts/c0-silver/statements/" + month.String(),
		} {
			var took timings
			for range 11 {
				took = append(took, get(path)...)
			}
			report(t, database+": "+path, "median "+took.percentile(50).String(), "100 ms")
		}
		for _, path := range []string{"/bookings?whose=all&export=bookings", "/contracts/c0-silver/statements/" + month.String() + ".csv"} {
			resetPeakMemory(portal.ID)
			before := megabytes(portal.ID, "VmHWM")
			report(t, database+": 100,000 rows of "+path, fmt.Sprintf("%v, from %d MB to %s", get(path).mean(), before, peakMemory(portal.ID)), "constant memory")
		}
		exporting.time(func() { in.Admin("", "export") })
		renaming.time(func() { in.Admin("", "rename", "site", "big", "large") })
		report(t, database+": apply, export, rename", fmt.Sprint(applying.mean(), exporting.mean(), renaming.mean()), "")
	})
}

// chargeEach puts a line for each booking on the last month's statement.
func chargeEach(t *testing.T, a *app.App, bookings int) models.Month {
	month := models.MonthOf(a.Calendar.Now()).Add(-1)
	// Each entry updates one total, and PostgreSQL keeps every version of that row until the commit.
	const batch = 500
	for first := 0; first < bookings; first += batch {
		must.Do(a.Store.Transaction(t.Context(), func(tx *store.Store) (err error) {
			for id := first + 1; id <= min(first+batch, bookings); id++ {
				err = errors.Join(err, tx.Post(t.Context(), models.LedgerEntry{
					ContractID: 1, BookingID: models.ID(id), At: models.Time(month), Kind: models.EntryCharge, Used: models.Credit, Span: month.Span(), Month: month,
					Attribution: models.Attribution{SiteID: 1, BorneBy: 1},
				}))
			}
			return err
		}))
	}
	return month
}
