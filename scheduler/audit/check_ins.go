package audit

import "github.com/berth-portal/berth/models"

// checkCheckIns proves that nobody has paid as a no-show who turned up, or before their time was up.
func (a *auditor) checkCheckIns() {
	const overdue = 5 * models.Minute
	for i := range a.Bookings {
		b := &a.Bookings[i]
		if b.CheckIn == nil {
			continue
		}
		switch c, by := b.CheckIn, max(b.Start, b.StartedAt).Add(b.CheckIn.Within); {
		case c.Missed && c.At != 0:
			a.breach(BooksAddUp, "booking %s was released as a no-show, and was checked in at %s", b.ID, c.At)
		case c.Missed && (b.End != by || b.StartedAt == 0):
			a.breach(BooksAddUp, "booking %s could be checked in until %s, and was released as a no-show at %s", b.ID, by, b.End)
		case c.At != 0 && (c.At < b.Start.Add(-models.CheckInOpens) || c.At >= by):
			a.breach(AllOrNothing, "booking %s starts at %s, and was checked in at %s, which is out of its time", b.ID, b.Start, c.At)
		case c.At == 0 && b.State == models.Active && a.now > by.Add(overdue) && b.End > a.now:
			a.excess("booking %s was not checked in by %s, and no worker has released it", b.ID, by)
		}
	}
}
