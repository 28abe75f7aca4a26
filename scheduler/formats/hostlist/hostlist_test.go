package hostlist_test

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth-portal/berth/scheduler/formats/hostlist"
)

func TestExpand(t *testing.T) {
	for list, want := range map[string]string{
		"login":               "login",
		"n[08-10]":            "n08 n09 n10",
		"n[8-10]":             "n8 n9 n10",
		"n[098-101,7]":        "n098 n099 n100 n101 n7",
		"r[1-2]n[09-10]":      "r1n09 r1n10 r2n09 r2n10",
		"n[1-2].example.org":  "n1.example.org n2.example.org",
		" b, a\r\nn[1, 3-4],": "b a n1 n3 n4",
		"n1,n1":               "n1 n1",
	} {
		if names, err := hostlist.Expand(list, 5); err != nil || strings.Join(names, " ") != want {
			t.Errorf("%q gives %v, %v; want %s", list, names, err, want)
		}
	}
}

func TestExpandSaysWhatIsWrong(t *testing.T) {
	for list, want := range map[string]string{
		" , ":                      "at least one host",
		"n[1-4":                    "pair each",
		"n1-4]":                    "pair each",
		"n[[1-4]]":                 "pair each",
		"n[]":                      "not a range",
		"n[a-c]":                   "not a range",
		"n[1–4]":                   "not a range",
		"n[1-4611686018427387904]": "not a range",
		"n[4-1]":                   "backwards",
		"-oProxyCommand":           "not a host's name",
		"n;reboot":                 "not a host's name",
		"n\x00":                    "not a host's name",
		"n[1-7]":                   "at most 6 hosts",
		"n[1-999999999]":           "at most 6 hosts",
		"r[1-2]n[1-4]":             "at most 6 hosts",
		"a,b,c,d,e,f,g":            "at most 6 hosts",
		strings.Repeat("n", 254):   "253 characters",
		strings.Repeat("[1]", 9):   "8 pairs of brackets",
	} {
		if names, err := hostlist.Expand(list, 6); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, %v; want %s", list, names, err, want)
		}
	}
}

func TestCompress(t *testing.T) {
	for names, want := range map[string]string{
		"":                      "",
		"n03 n01 n02 n07 n02":   "n[01-03,07]",
		"n9 n10 n11":            "n[9-11]",
		"n1 n01 n2":             "n[1-2,01]",
		"g1 login n n1 n2":      "g1,login,n,n[1-2]",
		"r1n1 r1n2 r2n1":        "r1n[1-2],r2n1",
		"n1.example n2.example": "n[1-2].example",
	} {
		if got := hostlist.Compress(strings.Fields(names)); got != want {
			t.Errorf("%q gives %q, want %q", names, got, want)
		}
	}
}

func TestACompressedListExpandsToTheSameNames(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.StringMatching(`[ab1]([0189]{0,3}|0{10}[01])(-[ab12])?`), 1, 60).Draw(t, "names")
		got, err := hostlist.Expand(hostlist.Compress(names), len(names))
		slices.Sort(got)
		if want := slices.Compact(slices.Sorted(slices.Values(names))); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

func TestListsThatSlurmWrote(t *testing.T) {
	text, err := os.ReadFile("../../../../shared/data/slurm/hostlists-with-counts.tsv")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("../shared/data is not beside this checkout")
	}
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		list, count, _ := strings.Cut(strings.TrimSpace(line), "\t")
		names, err := hostlist.Expand(list, 1000)
		if err != nil || strconv.Itoa(len(names)) != count || hostlist.Compress(names) != list {
			t.Errorf("%s gives %v, %v, written back as %s; want %s hosts", list, names, err, hostlist.Compress(names), count)
		}
	}
}
