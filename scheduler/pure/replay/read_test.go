package replay

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/berth-portal/berth/models/must"
)

// swf writes a line from its number, submit time, run time, allocated and requested processors, and estimate.
func swf(number, submit, run, allocated, requested, estimate int) string {
	return fmt.Sprintf("%d %d 0 %d %d -1 -1 %d %d -1 1 7 1 -1 1 -1 -1 -1\n", number, submit, run, allocated, requested, estimate)
}

var workload = "; MaxNodes: 2\n; MaxProcs: 8\n" + swf(1, 0, 50, 9, 4, 60) + swf(2, 5, 70, 8, -1, 60) + swf(3, 6, 30, 1, 1, -1) +
	swf(4, 7, 0, 1, 1, 60) + swf(5, 7, 10, -1, -1, 60) + swf(6, 7, 10, 9, 9, 60) + swf(7, -1, 10, 1, 1, 60)

const accounting = `JobID|User|Submit|Start|End|NCPUS|Timelimit
10|a|1970-01-01T00:00:00|1970-01-01T00:00:00|1970-01-01T00:01:00|4|1-00:00:00
10.batch||1970-01-01T00:00:00|1970-01-01T00:00:00|1970-01-01T00:01:00|4|
11_2|b|1970-01-01T00:00:10|1970-01-01T00:00:30|1970-01-01T00:02:30|2|01:30
12|a|1970-01-01T00:00:20|1970-01-01T00:05:00|1970-01-01T00:05:10|1|UNLIMITED
13|a|1970-01-01T00:00:20|None|1970-01-01T00:05:10|1|01:30
14|a|1970-01-01T00:00:20|1970-01-01T00:05:00|Unknown|1|01:30
`

func zipped(text string) string {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	must.Get(w.Write([]byte(text)))
	must.Get(0, w.Close())
	return file.String()
}

func read(t *testing.T, text string) *Log {
	t.Helper()
	log, err := Read(iotest.OneByteReader(strings.NewReader(text)), 0)
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestAWorkloadIsReadByTheRules(t *testing.T) {
	want := &Log{Processors: 8, Skipped: map[string]int{noRunTime: 1, noSize: 1, tooWide: 1, noSubmit: 1}, Jobs: []Job{
		{Number: 1, User: 7, Run: 50, Estimate: 60, Width: 4},
		{Number: 2, User: 7, Submitted: 5, Run: 60, Estimate: 60, Width: 8},
		{Number: 3, User: 7, Submitted: 6, Run: 30, Estimate: 30, Width: 1},
	}}
	if got := read(t, workload); !reflect.DeepEqual(got, want) {
		t.Errorf("%+v", got)
	}
	if log := must.Get(Read(strings.NewReader(workload), 4)); len(log.Jobs) != 2 || log.Skipped[tooWide] != 2 {
		t.Errorf("on four processors: %+v", log)
	}
}

func TestAccountingIsReadByItsHeader(t *testing.T) {
	want := &Log{Processors: 6, Guessed: true, Skipped: map[string]int{jobStep: 1, notStarted: 1, notEnded: 1}, Jobs: []Job{
		{Number: 10, User: maxTime, Run: 60, Estimate: 86400, Width: 4},
		{Number: 11, Task: "_2", User: maxTime + 1, Submitted: 10, Run: 90, Estimate: 90, Width: 2},
		{Number: 12, User: maxTime, Submitted: 20, Run: 10, Estimate: 10, Width: 1},
	}}
	if got := read(t, accounting); !reflect.DeepEqual(got, want) {
		t.Errorf("%+v", got)
	}
}

func TestAccountingComesInOtherShapes(t *testing.T) {
	bare := "8_1|9|c|p|q|acc|g|1|u|1|1970-01-01T00:00:05|1970-01-01T00:00:05|1970-01-01T00:00:09|1970-01-01T00:01:09|00:01:00|0:0|COMPLETED|1|2048|1|1G|||02:00:00|n1|a|name\n"
	for name, text := range map[string]string{
		"no header":         bare,
		"tabs, no header":   strings.ReplaceAll(bare, "|", "\t"),
		"commas, no header": strings.ReplaceAll(bare, "|", ","),
		"raw numbers":       "JobIDRaw,UID,Submit,ElapsedRaw,AllocCPUS,TimelimitRaw,\n9,1,5,60,2048,120,\n",
		"a table": "JobID  JobName  User              Submit  Elapsed NCPUS Timelimit\n" +
			"------ -------- ---- ------------------- -------- ----- ---------\n" +
			"9      my job      u 1970-01-01T00:00:05 00:01:00    2K  02:00:00\n",
	} {
		want := []Job{{Number: 9, User: maxTime, Submitted: 5, Run: 60, Estimate: 7200, Width: 2048}}
		if got := read(t, text).Jobs; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestALogIsTheSameHoweverItWasSaved(t *testing.T) {
	replace := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	common := map[string]func(string) string{
		"gzip": zipped, "CRLF": replace("\n", "\r\n"), "CR": replace("\n", "\r"), "tabs": replace(" ", "\t", "|", "\t"),
		"blank lines": replace("\n", "\n \t\n\n"), "no last line end": strings.TrimSpace,
		"byte-order mark": func(s string) string { return zipped("\ufeff" + s) },
		"UTF-16": func(s string) string {
			return must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s))
		},
	}
	for text, own := range map[string]map[string]func(string) string{
		workload: {"extra columns": replace("-1\n", "-1 {1,2} a|b\n"), "decimals": replace(" 50 ", " 50.00 ")},
		accounting: {"extra columns": replace("\n", "|Extra\n"), "last bar": replace("\n", "|\n"), "commas": replace("|", ",", "\n", "\n,,,\n"),
			"quotes": func(s string) string { return strings.TrimSuffix(`"`+replace("|", `","`, "\n", "\"\n\"")(s), `"`) }},
	} {
		maps.Copy(own, common)
		for name, save := range own {
			if got, want := read(t, save(text)), read(t, text); !reflect.DeepEqual(got, want) {
				t.Errorf("%s: %+v, want %+v", name, got, want)
			}
		}
	}
}

func TestWhatIsWrongIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "there are no jobs",
		swf(1, 0, 0, 1, 1, 1):     "no job can be replayed: no run time (1)",
		workload + "\r\n8 1 2\n":  "line 11: it has 3 fields",
		"; MaxProcs: many":        `line 1: MaxProcs is "many"`,
		swf(1, 1e15, 1, 1, 1, 1):  "line 1: a time is too large",
		zipped(workload)[:70]:     "cannot be read to its end",
		"JobID|State\n1|FAILED\n": "line 1: the header has no Submit column",
		"1|a|b\n":                 "keep the header",
		accounting + "15|a\n":     "line 8: it has 2 fields, where the header has 7",

		strings.Repeat("x", maxLine+1):                    "line 1: it is longer than",
		strings.Replace(workload, " 70 ", " NaN ", 1):     `line 4: field 4 is "NaN"`,
		strings.Replace(accounting, "01:30", "soon", 1):   `line 4: timelimit is "soon"`,
		strings.Replace(accounting, "1970-01", "Jan.", 1): `line 2: submit is "Jan.`,
	} {
		if _, err := Read(strings.NewReader(text), 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %s", err, want)
		}
	}
}
