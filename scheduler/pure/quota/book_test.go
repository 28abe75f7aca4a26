package quota

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
)

// The oracle walks a plain list, and splits each cost with its own arithmetic.
func TestTotalsAgreeWithAListOfBookings(t *testing.T) {
	const zero = 20_000 * models.Time(models.Day)
	r := rand.New(rand.NewPCG(1, 0))
	var book Book
	var list []*models.Use
	for id := range models.ID(400) {
		if i := r.IntN(4*len(list) + 1); i < len(list) {
			book, list = book.Without(list[i]), slices.Delete(list, i, i+1)
		}
		span := models.SpanOf(zero.Add(models.Seconds(r.IntN(400))*6*models.Hour), models.Seconds(1+r.IntN(40))*6*models.Hour)
		use := &models.Use{BookingID: id + 1, PersonID: models.ID(1 + r.IntN(3)), Span: span, Cores: 1 + r.IntN(9), Cost: models.Credits(r.IntN(1000))}
		use.ContractID, use.RenewalID, use.RenewalCost = 1+id%2, 3, use.Cost/4
		earlier, earlierTotal := book, book.total(everyone, models.Span{End: models.Forever})
		book, list = book.With(use), append(list, use)
		if earlier.total(everyone, models.Span{End: models.Forever}) != earlierTotal {
			t.Fatal("an earlier book changed")
		}

		expectSumsFrom(t, book, list, zero.Add(models.Seconds(r.IntN(110))*models.Day))

		account := Account{Book: book, Person: 1, Now: zero.Add(models.Seconds(r.IntN(2400)) * models.Hour)}
		q := models.Quota{
			Level:  []models.QuotaLevel{models.CommunityQuota, models.DefaultQuota}[r.IntN(2)],
			Limits: models.Limits{Credits: new(models.Credit), CoreHours: new(1), Open: new(1), Period: []models.Period{models.PerDay, models.PerWeek, models.PerMonth}[r.IntN(3)]},
		}
		period := q.Limits.Period.Around(account.Now)
		want := make([]int64, 3)
		for _, u := range list {
			if q.Level == models.DefaultQuota && u.PersonID != 1 {
				continue
			}
			paidBy := func(t models.Time) int64 {
				return int64(u.Cost) * int64(min(max(t, u.Start), u.End)-u.Start) / int64(u.Length())
			}
			want[0] += paidBy(period.End) - paidBy(period.Start)
			want[1] += int64(u.Cores) * int64(max(0, min(u.End, period.End)-max(u.Start, period.Start)))
			if u.End > account.Now {
				want[2]++
			}
		}
		for i, l := range q.Each() {
			if got := account.Allowance(l).Taken; got != want[i] {
				t.Fatalf("%s, %s, at %s: got %d, want %d", q.Level, l, account.Now, got, want[i])
			}
		}
	}
}

func expectSumsFrom(t *testing.T, book Book, list []*models.Use, midnight models.Time) {
	t.Helper()
	ahead, paid, day := map[models.ID]Ahead{}, map[models.ID]models.Credits{}, models.SpanOf(midnight, models.Day)
	for _, u := range list {
		if u.Start >= midnight {
			ahead[u.PersonID] = Ahead{ahead[u.PersonID].Count + 1, ahead[u.PersonID].Cost + u.Cost}
		}
		if u.End >= day.Start && u.End < day.End {
			paid[u.ContractID] += u.Cost - u.RenewalCost
			paid[u.RenewalID] += u.RenewalCost
		}
	}
	if got := book.StartingFrom(midnight); !maps.Equal(got, ahead) {
		t.Fatalf("from %s: got %v, want %v", midnight, got, ahead)
	}
	for contract := range models.ID(4) {
		if got := book.Paid(contract, day); got != paid[contract] {
			t.Fatalf("contract %d pays %d on %s, want %d", contract, got, midnight, paid[contract])
		}
	}
}
