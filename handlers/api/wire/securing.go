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
	NotGuaranteed bool       `json:"not_guaranteed,omitempty" doc:"The site cannot reserve, so Berth claims the nodes with jobs, which may miss. It is secured once they are claimed."`
	Paused        bool       `json:"paused,omitempty"       doc:"Berth changes nothing at the site for now."`
	Reservations  []string   `json:"reservations,omitempty" nullable:"false" doc:"Their names at the site."`
	Jobs          []string   `json:"jobs,omitempty"         nullable:"false" doc:"Slurm's IDs for the ordinary jobs that it runs in, where nothing is reserved."`
	Text          string     `json:"text"                   doc:"All that, in words."`
}

func securingOf(s *models.Securing) Securing {
	answer := Securing{
		Site: s.Site.Name, Secured: s.Secured, NotGuaranteed: s.Claims(), Paused: s.Site.Halt() != nil, Text: s.Text(models.Time.String),
		Reservations: Each(s.Reservations, func(r *models.Reservation) string { return r.Name }),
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
