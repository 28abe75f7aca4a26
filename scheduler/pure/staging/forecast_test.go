package staging_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/staging"
)

const now = models.Time(100 * models.Day)

func habit(digest string, hosts int, ago ...models.Seconds) staging.Habit {
	h := staging.Habit{Digest: digest, Size: 1, Hosts: models.HostSet{{From: 1, To: 101}}}
	for _, age := range ago {
		h.Bursts = append(h.Bursts, staging.Burst{Span: models.SpanOf(now.Add(-age), models.Minute), Hosts: hosts})
	}
	return h
}

func TestWhatIsForecast(t *testing.T) {
	const minute, hour, day = models.Minute, models.Hour, models.Day
	weekly := func(in models.Seconds) staging.Habit { return habit("class", 3, 21*day-in, 14*day-in, 7*day-in) }
	lately := habit("lately", 1, 3*hour, 2*hour, hour)
	for name, c := range map[string]struct {
		habits []staging.Habit
		first  staging.Host
		want   string
	}{
		"a weekly class, in the hour before": {habits: []staging.Habit{weekly(30 * minute)}, want: "class>1 class>2 class>3"},
		"not two hours before":               {habits: []staging.Habit{weekly(2 * hour)}},
		"a daily habit":                      {habits: []staging.Habit{habit("daily", 1, 5*day-minute, 4*day-minute, 3*day-minute, 2*day-minute, day-minute)}, want: "daily>1"},
		"what was used lately":               {habits: []staging.Habit{lately}, want: "lately>1"},
		"two uses are no habit":              {habits: []staging.Habit{habit("twice", 1, 2*minute, minute)}},
		"a busy host comes last":             {[]staging.Habit{lately}, staging.Host{FreeAt: now + 1}, "lately>2"},
		"a copy that must stay counts":       {[]staging.Habit{lately}, staging.Host{Needed: []string{"lately"}}, ""},
		"the likelier gets the first cache":  {habits: []staging.Habit{lately, habit("just", 1, hour, 30*minute, 20*minute)}, want: "just>1 lately>2"},
		"unless the other is there already":  {[]staging.Habit{lately, habit("just", 1, hour, 50*minute, 40*minute)}, staging.Host{Copies: []string{"lately"}}, "lately>1 just>2"},
	} {
		hosts := append([]staging.Host{c.first}, make([]staging.Host, 99)...)
		for i := range hosts {
			hosts[i].ID, hosts[i].Room = models.ID(i+1), 1
		}
		var got []string
		for _, w := range staging.Forecast(now, c.habits, hosts) {
			got = append(got, fmt.Sprintf("%s>%d", w.Digest, w.HostID))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %v, want %s", name, got, c.want)
		}
	}
}
