package staging

import (
	"cmp"
	"math"
	"slices"

	"github.com/berth-portal/berth/models"
)

// A forecast is made so often, from so much of the past.
const (
	ForecastEvery = models.Minute
	Remembered    = 28 * models.Day
)

const (
	// leastBursts is how many uses make a habit.
	leastBursts = 3
	// A start or an end makes another burst likely, less so after fading, and steeply so from then on.
	fading, steepness = float64(20 * models.Minute), 1.2
	// leastWorth is the expected use in the next hour below which a copy is not worth a transfer.
	leastWorth = 0.2
	// stickiness favours a copy that is there, so that a guess replaces only what is far less likely. Otherwise most transfers bring back what a guess evicted.
	stickiness = 50
)

// Habit is how an image has been used at a site.
type Habit struct {
	Digest string
	Size   models.Bytes
	// Bursts are its past uses, the latest last, and Hosts those that the next could be given.
	Bursts []Burst
	Hosts  models.HostSet
}

// Burst is one use of an image, on so many hosts. An end that has not come is not looked at.
type Burst struct {
	models.Span
	Hosts int
}

// Host is one that a burst could be given.
type Host struct {
	ID models.ID
	// FreeAt is when it next has room.
	FreeAt models.Time
	// Copies are what its cache has. Needed are those of them that must stay, and Room is what those leave of it.
	Copies, Needed []string
	Room           models.Bytes
}

// outlook is what is expected of one image in the next hour.
type outlook struct {
	*Habit
	// wider has, for each number of hosts, how many bursts should take more. Those are the ones that one more copy would serve.
	wider []float64
	// perHost is how often any one host should be given the image, if bursts cannot choose their hosts.
	perHost float64
	// regular is on how many hosts it has run in the coming hour of each of the last three days, or weeks. So many copies are as good as there.
	regular int
	copies  int
}

func expect(h *Habit, now models.Time, hosts int) *outlook {
	const days = float64(Remembered / models.Day)
	o, lastDay := &outlook{Habit: h}, models.Seconds(-1)
	var hostsOn [Remembered/models.Day + 2]int
	for _, b := range h.Bursts {
		age := models.Seconds(now - b.Start)
		rate := recency(age) + 0.3/(24*days) // The second is plain frequency.
		if b.End <= now {
			rate += recency(models.Seconds(now - b.End))
		}
		// A burst in the coming hour of an earlier day counts, once for each day, and more if it was on the same day of the week.
		if day := (age + models.Hour) / models.Day; day > 0 && day != lastDay && (age+models.Hour)%models.Day <= models.Hour {
			rate, lastDay = rate+1/days, day
			hostsOn[min(int(day), len(hostsOn)-1)] = b.Hosts
			if day%7 == 0 {
				rate += 0.5 * 7 / days
			}
		}
		o.wider = append(o.wider, make([]float64, max(0, b.Hosts-len(o.wider)))...)
		o.wider[b.Hosts-1] += rate
		o.perHost += rate * float64(b.Hosts) / float64(hosts)
	}
	o.regular = max(min(hostsOn[1], hostsOn[2], hostsOn[3]), min(hostsOn[7], hostsOn[14], hostsOn[21]))
	for n := len(o.wider) - 2; n >= 0; n-- {
		o.wider[n] += o.wider[n+1]
	}
	return o
}

func recency(age models.Seconds) float64 { return math.Pow(fading/(fading+float64(age)), steepness) }

// worth is that of one more copy. A burst prefers the hosts that have its image, but on a busy site must take what is free.
func (o *outlook) worth() float64 {
	if o.copies < len(o.wider) {
		return (o.wider[o.copies] + o.perHost) / 2
	}
	return o.perHost / 2
}

// Forecast lists the copies that the hosts should have, the likeliest to be used first, whether or not they have them.
// Each host, from the first to be free, fills its cache with what is worth most, given the copies on those before it.
func Forecast(now models.Time, habits []Habit, hosts []Host) []Want {
	var outlooks []*outlook
	for i := range habits {
		if len(habits[i].Bursts) < leastBursts {
			continue
		}
		if o := expect(&habits[i], now, len(hosts)); o.worth()*stickiness >= leastWorth {
			outlooks = append(outlooks, o)
		}
	}
	var guesses []guess
	for _, host := range slices.SortedStableFunc(slices.Values(hosts), func(a, b Host) int { return cmp.Compare(max(now, a.FreeAt), max(now, b.FreeAt)) }) {
		for _, g := range host.candidates(outlooks) {
			if g.Size <= host.Room {
				g.copies++
				host.Room, guesses = host.Room-g.Size, append(guesses, g)
			}
		}
	}
	slices.SortStableFunc(guesses, byWorth)
	likely := make([]Want, len(guesses))
	for i, g := range guesses {
		likely[i] = Want{CopyKey: models.CopyKey{HostID: g.host, Digest: g.Digest}, Size: g.Size, Kept: models.Forever, Deadline: models.Forever}
	}
	return likely
}

type guess struct {
	*outlook
	host  models.ID
	worth float64
}

func byWorth(a, b guess) int { return cmp.Compare(b.worth, a.worth) }

// candidates lists what a host might have besides what it must, and counts the latter.
func (h *Host) candidates(outlooks []*outlook) (guesses []guess) {
	for _, o := range outlooks {
		worth := o.worth()
		if o.copies < o.regular || slices.Contains(h.Copies, o.Digest) {
			worth *= stickiness
		}
		if slices.Contains(h.Needed, o.Digest) {
			o.copies++
		} else if worth >= leastWorth && o.Hosts.Has(h.ID) {
			guesses = append(guesses, guess{o, h.ID, worth})
		}
	}
	slices.SortStableFunc(guesses, byWorth)
	return guesses
}
