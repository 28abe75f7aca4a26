package wire

import (
	"time"

	"github.com/berth-portal/berth/models"
)

// Securing says whether a site has secured a booking.
type Securing struct {
	Site          string     `json:"site"`
	Secured       bool       `json:"secured"`
	At            *time.Time `json:"at,omitempty"           doc:"When it will be, if that is not at once."`
	NotGuaranteed bool       `json:"not_guaranteed,omitempty" doc:"The site cannot reserve, so Berth claims the nodes with jobs, which may miss; or it cannot reserve the GPUs of instances."`
	Paused        bool       `json:"paused,omitempty"       doc:"Berth changes nothing at the site for now."`
	Reservations  []string   `json:"reservations,omitempty" nullable:"false" doc:"Their names at the site."`
	Jobs          []string   `json:"jobs,omitempty"         nullable:"false" doc:"Slurm's IDs for the ordinary jobs that it runs in, where nothing is reserved."`
	LeftOut       []LeftOut  `json:"left_out,omitempty" nullable:"false" doc:"The members who cannot use its reservations, up to a hundred. A list of bookings does not have this."`
	Text          string     `json:"text"                   doc:"All that, in words."`
}

// LeftOut is a member who cannot use a reservation.
type LeftOut struct {
	Email string `json:"email"`
	Why   string `json:"why"`
}

func securingOf(s *models.Securing) Securing {
	answer := Securing{
		Site: s.Site.Name, Secured: s.Secured, NotGuaranteed: s.NotGuaranteed(), Paused: s.Site.Halt() != nil, Text: s.Text(models.Time.String),
		Reservations: Each(s.Reservations, func(r *models.Reservation) string { return r.Name }),
		LeftOut:      Each(s.LeftOut, func(l *models.LeftOut) LeftOut { return LeftOut{l.Email, l.Why} }),
	}
	for _, p := range s.Placeholders {
		if p.Job != "" {
			answer.Jobs = append(answer.Jobs, p.Job)
		}
	}
	if !s.Secured {
		answer.At = Instant(s.At)
	}
	return answer
}
