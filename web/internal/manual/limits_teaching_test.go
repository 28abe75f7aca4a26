package manual_test

import (
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func (w *world) block(each models.Share) (*models.Booking, error) {
	return w.Bookings.Book(w.t.Context(), w.member, models.Request{
		Start: w.Calendar.Now(), Duration: models.Hour, Parts: []models.Part{{Hosts: 1, Size: models.Size{GPUs: 1}}}, Details: models.Details{Each: &each},
	}, "")
}

func (w *world) link(most int) error {
	return must.ErrorOf(w.Access.MakeLink(w.t.Context(), w.actor("lead@example.org"), "physics", w.Calendar.Now().Add(models.Day), most))
}

const instrument = "pools: [{name: new, kind: instrument, site: north, size: 1, "

var teachingProbes = map[string]probe{
	"One member's open bookings in a block": {try: func(w *world, n int) error {
		inside := models.Request{Details: models.Details{Inside: must.Get(w.block(models.Share{})).ID}}
		return times(n, func(int) error { return must.ErrorOf(w.Bookings.Book(w.t.Context(), w.member, inside, "")) })
	}},
	"Members who share a GPU": {try: func(w *world, n int) error {
		return must.ErrorOf(w.block(models.Share{GPUs: new(1 / models.GPUCount(n))}))
	}},
	"Characters in a request to join":        {try: func(w *world, n int) error { return w.Access.AskToJoin(w.t.Context(), w.member, "biology", text(n)) }},
	"Links to join a community":              keeping(func(w *world, _ int) error { return w.link(1) }),
	"People who may join by one link":        {try: (*world).link},
	"Questions of an instrument":             applying(instrument+"questions: [%s]}]", listOf("Question %d")),
	"Closed days or ranges of an instrument": applying(instrument+"closed_days: [%s]}]", listOf("2%03d-01-01")),
	"Trained people in an import": {costly: true, try: func(w *world, n int) error {
		file := strings.NewReader("email\n" + strings.Join(numbered("m%d@example.org", n), "\n"))
		return must.ErrorOf(w.Instruments.ImportTrained(w.t.Context(), models.System(), "wind-tunnel", file, previewOnly))
	}},
}
