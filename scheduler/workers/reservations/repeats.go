package reservations

import (
	"iter"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// maxOccurrences is two years of a daily reservation, and two months of an hourly one.
const maxOccurrences = 1500

// occurrences yields a reservation's span, and those at which it comes again before a time.
func occurrences(r *site.Reservation, zone *time.Location, before models.Time) iter.Seq[models.Span] {
	return func(yield func(models.Span) bool) {
		span := r.Span
		for n := 1; yield(span) && r.Repeats != "" && n < maxOccurrences && span.End < before; n++ {
			span = models.SpanOf(nextStart(span, r.Repeats, zone), r.Length())
		}
	}
}

// nextStart follows Slurm, which goes by the day of the week on which an occurrence ends.
func nextStart(last models.Span, repeats site.Repetition, zone *time.Location) models.Time {
	days := 1
	switch ended := last.End.In(zone).Weekday(); {
	case repeats == site.Hourly:
		return last.Start.Add(models.Hour)
	case repeats == site.Weekly:
		days = 7
	case repeats == site.Weekdays && ended >= time.Friday:
		days = int(time.Saturday-ended) + 2
	case repeats == site.Weekends && ended != time.Saturday:
		days = int(time.Saturday - ended)
	}
	return models.TimeOf(last.Start.In(zone).AddDate(0, 0, days))
}
