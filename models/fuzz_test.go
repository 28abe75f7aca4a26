package models

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// readsBack holds a parser to its bounds, and to reading again what is written of a value that it gave.
func readsBack[T comparable](t *testing.T, text string, parse func(string) (T, error), write func(T) string, inBounds func(T) bool) {
	t.Helper()
	value, err := parse(text)
	if err != nil {
		return
	}
	if again, err := parse(write(value)); !inBounds(value) || again != value || err != nil {
		t.Errorf("%q read as %#v, which is written %q, and that read as %#v, %v", text, value, write(value), again, err)
	}
}

func seed(f *testing.F, texts ...string) {
	for _, text := range texts {
		f.Add(text)
	}
}

func FuzzLengths(f *testing.F) {
	seed(f, "1h30m", "1.5 hours", "3 days, 4 h", "0.5s", "-2m", "2562047h", "5228 weeks")
	f.Fuzz(func(t *testing.T, text string) {
		readsBack(t, text, ParseSeconds, Seconds.String, func(s Seconds) bool { return Seconds(s.Duration()/time.Second) == s })
		readsBack(t, text, ParseLength, Seconds.String, func(s Seconds) bool { return s > 0 && s <= 100*MaxDuration })
	})
}

func FuzzAmounts(f *testing.F) {
	seed(f, "16GiB", "1.5 TB", "1024PiB", "1000000000000000001B", "0.25", "0.0000005", "1000000000000", "10 Gbps", "1.001Gb/s", "100000Gb/s", "1e-400")
	f.Fuzz(func(t *testing.T, text string) {
		readsBack(t, text, ParseBytes, Bytes.String, func(b Bytes) bool { return b >= 0 && b <= maxBytes })
		readsBack(t, text, ParseCredits, Credits.String, func(c Credits) bool { return c >= 0 && c <= MaxCredits })
		readsBack(t, text, ParseBandwidth, Bandwidth.String, func(b Bandwidth) bool { return b >= 1 && b <= MaxBandwidth })
		readsBack(t, text, ParseShare, func(share float64) string { return fmt.Sprint(share) }, func(share float64) bool { return share >= 0 && share <= 1 })
	})
}

func FuzzNames(f *testing.F) {
	seed(f, "Lead <Lead@Example.org>", `"two words"@example.org`, "member", "root", "#41", "2027-03", "sha256:"+strings.Repeat("aB", 32)+"  disk.img")
	same := func(text string) string { return text }
	oneWord := func(text string) bool { return IsText(text) && !strings.ContainsAny(text, " \t\r\n") }
	f.Fuzz(func(t *testing.T, text string) {
		readsBack(t, text, ParseEmail, same, func(address string) bool { return oneWord(address) && len(address) <= maxEmailLength })
		readsBack(t, text, ParseLogin, same, func(name string) bool { return oneWord(name) && name != "root" && name[0] != '-' })
		readsBack(t, text, ParseDigest, same, func(digest string) bool { return len(digest) == 64 })
		readsBack(t, text, ParseBookingNumber, ID.String, func(id ID) bool { return id > 0 })
		readsBack(t, text, ParseMonth, Month.String, func(m Month) bool { return MonthOf(Time(m)) == m })
	})
}

func FuzzHours(f *testing.F) {
	for _, text := range []string{"Mon-Fri 08:00-18:00, Sat 09:00-12:00", "Sun-Mon 20:00–06:00", "Mon-Sun", "sunday 2:00-3:00; Sun 02:30-24:00"} {
		f.Add(text, uint32(7_400_000), uint16(3600))
	}
	f.Fuzz(func(t *testing.T, text string, into uint32, length uint16) {
		hours, err := ParseHours(text, "Europe/Berlin")
		if err != nil {
			return
		}
		if again, err := ParseHours(hours.Text, hours.TimeZone); err != nil || !slices.Equal(again.Open, hours.Open) {
			t.Fatalf("%q is kept as %q, which reads as %v, %v", text, hours.Text, again.Open, err)
		}
		const newYear = Time(1_798_761_600)
		from := newYear.Add(Seconds(into))
		if next := hours.Next(from, Seconds(length)+1); next != Forever && (next < from || next > from.Add(22*Day) || hours.Next(next, Seconds(length)+1) != next) {
			t.Errorf("%q from %s gives %s", text, from, next)
		}
	})
}

func FuzzHostSets(f *testing.F) {
	seed(f, "1-4,9", "1,2,3", "4-1", "1-2147483647", "")
	f.Fuzz(func(t *testing.T, text string) {
		var set, again HostSet
		if set.Scan(text) != nil {
			return
		}
		written, _ := set.MarshalText()
		if err := again.UnmarshalText(written); err != nil || !slices.Equal(again, set) || set.Shared(set) != set.Len() || set.Without(set) != nil {
			t.Errorf("%q read as %v, and then as %v, %v", text, set, again, err)
		}
	})
}

func FuzzTestbeds(f *testing.F) {
	f.Add("joint", DefaultModelSites, DefaultUplink, DefaultDataset)
	f.Add("images", "35", "10Gb/s", "2GB")
	f.Add("files", "1xNaN,2", "1Mb/s", "1B")
	f.Fuzz(func(t *testing.T, study, sites, uplink, dataset string) {
		bed, err := ParseTestbed(study, sites, uplink, dataset)
		if err != nil {
			return
		}
		unusable := func(s ModelSite) bool { return s.Hosts < 1 || s.Hosts > MaxAmount || !(s.Speed > 0) }
		if len(bed.Sites) == 0 || len(bed.Sites) > maxModelSites || slices.ContainsFunc(bed.Sites, unusable) || bed.Dataset > maxDataset {
			t.Errorf("got %+v", bed)
		}
	})
}
