package wire

import (
	"time"

	"github.com/berth-portal/berth/models"
)

// CheckIn is how a booking's stands.
type CheckIn struct {
	From   *time.Time `json:"from"`
	By     *time.Time `json:"by" doc:"With none by then, the booking is released."`
	At     *time.Time `json:"at" doc:"Null until someone has checked in."`
	Missed bool       `json:"missed"`
}

func checkInOf(b *models.Booking) *CheckIn {
	switch {
	case b.CheckIn == nil:
		return nil
	case b.Unscheduled():
		return &CheckIn{}
	}
	return &CheckIn{Instant(b.CheckInTime().Start), Instant(b.CheckInTime().End), Instant(b.CheckIn.At), b.CheckIn.Missed}
}

// Training is one person's, on one instrument.
type Training struct {
	Email      string     `json:"email"`
	Name       string     `json:"name,omitempty"`
	Until      *time.Time `json:"until" doc:"Null if it does not run out."`
	RecordedBy string     `json:"recorded_by"`
	RecordedAt time.Time  `json:"recorded_at"`
	Uncovered  []string   `json:"uncovered,omitempty" nullable:"false" doc:"In the answer to a change: their bookings that end after it. Those stay."`
}

// TrainingOf gives one.
func TrainingOf(t *models.Training) Training {
	return Training{Email: t.Person.Email, Name: t.Person.Name, Until: Instant(t.Until), RecordedBy: t.RecordedBy, RecordedAt: t.RecordedAt.UTC()}
}
