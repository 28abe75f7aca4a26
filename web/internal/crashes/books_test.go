//go:build full

package crashes

import (
	"net/http"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// checkBooks waits for all that has a near start to end, and compares what is stored with what the members were told.
func checkBooks(t *testing.T, f *federation, members []*member) {
	reader := &member{t: t, federation: f}
	var told []*acknowledged
	var refused, repeats int
	for _, m := range members {
		told, refused, repeats = append(told, m.bookings...), refused+m.refused, repeats+m.repeats
	}
	var stored map[string]acknowledged
	apptest.Await(t, "every booking with a near start has ended", func() bool {
		stored = reader.all()
		return !slices.ContainsFunc(told, func(b *acknowledged) bool {
			now, found := stored[b.ID]
			return found && !b.ahead && !models.State(now.State).Final()
		})
	})
	if len(stored) != len(told) {
		t.Errorf("%d bookings were acknowledged, and %d are stored", len(told), len(stored))
	}

	states := map[string]int{}
	var used, committed models.Credits
	for _, b := range told {
		now := stored[b.ID]
		states[now.State]++
		if problem := difference(*b, now); problem != "" {
			t.Errorf("booking %s %s:\nacknowledged %+v\nstored       %+v", b.ID, problem, *b, now)
		}
		if models.State(now.State).Final() {
			used += credits(t, now.Cost)
		} else {
			committed += credits(t, now.Cost)
		}
	}
	var contract struct{ Used, Committed string }
	reader.ask(http.MethodGet, "/contracts/physics-silver", "", "", &contract)
	if credits(t, contract.Used) != used || credits(t, contract.Committed) != committed {
		t.Errorf("the bookings have used %s and committed %s, and the contract has %+v", used, committed, contract)
	}
	if states["done"] == 0 || states["confirmed"] == 0 || refused == 0 || repeats == 0 {
		t.Error("the load did not meet the crashes, or did not fill a site")
	}
	t.Logf("%d crashes; %d bookings: %v; %d refusals; %d requests repeated", *crashCount, len(told), states, refused, repeats)
}

func difference(told, now acknowledged) string {
	givenUp := told.State == "cancelled" || told.State == "ending"
	switch {
	case now.Name != told.Name:
		return "is lost"
	case now.State == "failed" && !told.ahead:
		// Its worker may have been kept down for all of its few seconds.
		if now.Cost != "0" {
			return "never ran, and is charged"
		}
	case told.State == "ending":
		// It was released, and its cost is settled once it has ended.
	case !now.Start.Equal(told.Start) || !now.End.Equal(told.End) || now.Cost != told.Cost:
		return "has another time or price"
	case (now.State == "cancelled") != givenUp, told.ahead && now.State != told.State:
		return "is in the wrong state"
	}
	return ""
}

func (m *member) all() map[string]acknowledged {
	bookings := map[string]acknowledged{}
	for cursor := ""; ; {
		var page struct {
			Items []acknowledged
			Next  string
		}
		m.ask(http.MethodGet, "/bookings?limit=500&cursor="+cursor, "", "", &page)
		for _, b := range page.Items {
			bookings[b.ID] = b
		}
		cursor = page.Next
		if cursor == "" {
			return bookings
		}
	}
}

func credits(t *testing.T, text string) models.Credits {
	amount, err := models.ParseCredits(text)
	if err != nil {
		t.Errorf("%q: %v", text, err)
	}
	return amount
}
