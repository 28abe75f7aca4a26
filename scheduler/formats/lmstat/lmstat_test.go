package lmstat

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const flex = `License server status: 27000@a,27000@b,27000@c
a: license server UP (MASTER) v11.19.0
b: license server UP v11.19.0
c: Cannot connect to license server system. (-15,570)

Vendor daemon status (on a):
    flowd: UP v11.19.0

Users of mesh:  (Total of 1 license issued;  Total of 1 license in use)
Users of viewer:  (Uncounted, node-locked)
Users of old:  (Error: 4 licenses, unsupported by licensed server)
Users of flow:  (Total of 10 licenses issued;  Total of 7 licenses in use)
  "flow" v3.0, vendor: flowd
	3 RESERVATIONs for GROUP aero (a/27000)
    user1 n01 /dev/tty (v3.0) (a/27000 101), start Mon 3/1 8:00, 4 licenses
    user2 n02 /dev/tty (v3.0) (a/27000 102) queued for 5 licenses
`

const rlm = `rlmutil v15.1
	rlm status on a (port 5053), up 2d 01:00:00
	rlm software version v15.1 (build:2)
	render license pool status on a (port 4101)

	paint v2026.0
		count: 5, # reservations: 0, inuse: 2, exp: 31-dec-2027
		obsolete: 0, min_remove: 120, total checkouts: 9
	tokens v1.0
		Token-based license
	view v1.0
		UNCOUNTED, inuse: 3
	paint v2027.0, pool: 2
		count: 3, # res: 1, inuse: 1, exp: permanent

	render license usage status on a (port 4101)
	paint v2026.0: user1@n01 1/0 at 03/01 08:00  (handle: 41)
`

func parsed(text string) string {
	features, err := Parse(strings.NewReader(text))
	if err != nil {
		return "error: " + err.Error()
	}
	var counts []string
	for _, f := range features {
		counts = append(counts, fmt.Sprintf("{%s %d %d}", f.Name, f.Issued, f.InUse))
	}
	return fmt.Sprint(counts)
}

func TestCountsComeFromTheTotals(t *testing.T) {
	const counts = "[{mesh 1 1} {flow 10 7}]"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(flex)
	for name, c := range map[string]struct{ text, want string }{
		"one of three servers is down": {flex, counts},
		"saved on Windows":             {"\ufeff" + strings.ReplaceAll(flex, "\n", "\r\n"), counts},
		"saved by PowerShell":          {utf16, counts},
		"pasted from a page":           {strings.ReplaceAll(flex, " ", "\u00a0"), counts},
		"coloured by grep":             {strings.ReplaceAll(flex, "Users of", "\x1b[01;31m\x1b[KUsers of\x1b[m\x1b[K"), counts},
		"a server listed twice":        {flex + flex, counts},
		"two servers":                  {flex + strings.ReplaceAll(flex, "27000", "27001"), "[{mesh 2 2} {flow 20 14}]"},
		"reservations apart":           {"Users of f: (Total of 9 licenses issued; Total of 2 floating non-reserved licenses in use)", "[{f 9 2}]"},
		"up, with nothing counted":     {flex[:strings.Index(flex, "Users of")], "[]"},
		"RLM":                          {rlm, "[{paint 8 3}]"},
	} {
		if got := parsed(c.text); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestVendorsWithAFeatureOfOneNameAreSummed(t *testing.T) {
	users := func(issued, inUse int, vendor string) string {
		text := fmt.Sprintf("Users of FLOW:  (Total of %d licenses issued;  Total of %d licenses in use)\n", issued, inUse)
		if vendor != "" {
			text += `  "FLOW" v1.0, vendor: ` + vendor + ", expiry: permanent\n"
		}
		return text
	}
	const first, second = "vend1: UP v11.19.7\n", "vend2: UP v11.19.7\n"
	for name, c := range map[string]struct{ text, want string }{
		"each under its daemon":        {first + users(2, 1, "") + second + users(5, 4, ""), "[{FLOW 7 5}]"},
		"with the same counts":         {first + users(5, 0, "") + second + users(5, 0, ""), "[{FLOW 10 0}]"},
		"both daemons first":           {first + second + users(2, 1, "") + users(5, 4, ""), "[{FLOW 7 5}]"},
		"told apart only by the lines": {first + second + users(5, 1, "vend1") + users(5, 1, "vend2"), "[{FLOW 10 2}]"},
		"told apart only by their use": {first + second + users(5, 1, "") + users(5, 4, ""), "[{FLOW 10 5}]"},
		"one of them unused":           {first + second + users(5, 1, "vend1") + users(5, 0, ""), "[{FLOW 10 1}]"},
		"one vendor's, printed twice":  {first + users(5, 1, "vend1") + users(5, 1, "vend1") + users(5, 1, ""), "[{FLOW 5 1}]"},
	} {
		if got := parsed("License server status: 27000@lic1\n" + c.text); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestCheckoutsAreReadAndQueuesAndReservationsAreNot(t *testing.T) {
	const more = `    Ann PC-7 PC-7 Flow Solver (v3.0) (a/27000 103), start Mon 3/1 9:00, PID: 77, 2 licenses (linger: 60)
    bob n03 :0.0 (v3.0) (a/27000 104), start Mon 3/1 9:00
Users of site:  (Uncounted, node-locked)
    eve n04 :0.0 (v3.0) (a/27000 105), start Mon 3/1 9:00
`
	for text, want := range map[string]string{flex + more + flex: "[{user1 n01 4} {Ann PC-7 2} {bob n03 1}]", rlm: "[{user1 n01 1}]"} {
		features, err := Parse(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(features[len(features)-1].Checkouts); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWhatDoesNotTellTheUseIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"":                     "not the output",
		"name,cores\nn01,32\n": "not the output",
		"a: Cannot connect to license server system. (-15,570)\nb: Cannot connect to license server system.": "is down",
		"Error getting status: License server machine is down or not responding. (-96,7)":                    "is down",
		"a: license server UP v11\nflowd: The desired vendor daemon is down. (-97,121)":                      "is down",
		"flowd: UP v11\nUsers of flow: Cannot get users of flow: No such feature exists. (-5,222)":           "is down",
		"Error connecting to \"rlm\" server\nNo error":                                                       "Error connecting",
		"rlm status on a (port 5053), up 1d\nName Port Running Restarts\nrender 4101 No 3":                   "is down",
		"a: license server UP v11":                                     "no vendor's daemon answered",
		flex[:strings.Index(flex, "7 licenses")]:                       "line 12",
		rlm[:strings.Index(rlm, "inuse")]:                              "line 7",
		strings.Replace(flex, "of 10 ", "of 99999999999999999999 ", 1): "line 12",
		flex + strings.Repeat(" ", int(MaxSize)):                       "larger than 16MiB",
	} {
		if got := parsed(text); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, want) {
			t.Errorf("%.80q: got %s, want an error with %q", text, got, want)
		}
	}
}

func TestRealSamples(t *testing.T) {
	const folder = "../../../../shared/data/licences"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("the samples are other people's files, kept beside the repository:", err)
	}
	for file, want := range map[string]string{
		"lmstat_app1.txt":          "[{feature1 1814 1206} ",
		"lmstat_app2.txt":          "{feature7 144 1} {feature8 144 0} {feature9 144 0} {feature10 1 0}]",
		"lmstat_app4.txt":          "[{ACDC 2 1} {ACDCBATCH 2 0} ",
		"lmstat_server_down.txt":   "[{feature1 144 0} {feature2 144 39}]",
		"lmstat_server_up_win.txt": "[]",
		"lmstat_i_app1.txt":        "use lmstat -a",
	} {
		data, err := os.ReadFile(filepath.Join(folder, file))
		got := parsed(string(data))
		if err != nil || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, %v; want %s", file, got, err, want)
		}
		// The first sample prints feature42 twice.
		totals := bytes.Count(data, []byte(" issued;")) - bytes.Count(data, []byte("Users of feature42:"))/2
		if features := strings.Count(got, "{"); features != totals {
			t.Errorf("%s: %d features from %d totals", file, features, totals)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(flex)
	f.Add(rlm)
	f.Fuzz(func(t *testing.T, text string) {
		features, err := Parse(strings.NewReader(text))
		if (features == nil) == (err == nil) {
			t.Fatalf("got %v and %v", features, err)
		}
		seen := map[string]bool{}
		for _, feature := range features {
			if feature.Name == "" || seen[feature.Name] || feature.Issued < 0 || feature.InUse < 0 {
				t.Fatalf("got %+v", features)
			}
			seen[feature.Name] = true
		}
	})
}
