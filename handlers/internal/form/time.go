package form

import (
	"errors"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

// Time reads a time on the viewer's clocks, and leaves a note if they skip it or
// pass it twice. Links may give RFC 3339 instead, which means the same to everyone.
func (r *Reader) Time(name string) models.Time {
	return Parse(r, name, func(text string) (models.Time, error) {
		t, err := time.Parse(time.RFC3339, text)
		if err == nil {
			r.Values.Set(name, views.TimeValue(models.TimeOf(t), r.zone))
		} else if t, err = models.ParseReading(text); err == nil {
			t, r.Notes[name] = models.OnClocks(t, r.zone)
		}
		if err != nil || t.Year() < 2000 {
			return 0, errors.New("write a date and a time, such as 2027-03-22 09:00")
		}
		return models.TimeOf(t), nil
	})
}
