package replay

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// withText writes two jobs in the given columns, each of which may be free text. The first job has the text there.
func withText(columns, text string) string {
	values := map[string][2]string{
		"JobID": {"1", "2"}, "User": {"u1", "u2"}, "NNodes": {"2", "1"}, "NCPUS": {"64", "32"}, "Timelimit": {"04:00:00", "04:00:00"},
		"Submit": {"2026-03-14T08:00:00", "2026-03-14T08:10:00"}, "Elapsed": {"02:00:00", "01:00:00"},
	}
	log := columns + "\n"
	for job := range 2 {
		var fields []string
		for column := range strings.SplitSeq(columns, "|") {
			value, known := values[column]
			if !known && column != "" {
				value = [2]string{text, "plain"}
			}
			fields = append(fields, value[job])
		}
		log += strings.Join(fields, "|") + "\n"
	}
	return log
}

func TestFreeTextMayHaveBarsAndLineBreaks(t *testing.T) {
	want := read(t, withText("JobID|User|Submit|Elapsed|Timelimit|NNodes|NCPUS", ""))
	for _, columns := range []string{
		"JobID|User|Submit|Elapsed|Timelimit|JobName|NNodes|NCPUS", "JobID|User|Submit|Elapsed|Timelimit|JobName|NNodes|NCPUS|",
		"JobID|User|Submit|Elapsed|NCPUS|Timelimit|SubmitLine", "JobID|User|Submit|Elapsed|NCPUS|Timelimit|SubmitLine|",
		"JobID|JobName|User|Submit|Elapsed|NCPUS|Timelimit", "JobName|JobID|User|Submit|Elapsed|NCPUS|Timelimit",
		"JobID|JobName|User|Submit|Elapsed|NCPUS|Timelimit|Comment|SubmitLine",
	} {
		for _, text := range []string{
			"sort|uniq", "a||b|", "make &&\nmake check", "sbatch --wrap\n#!/bin/sh\n\nsort | uniq\n# done", "seq\n10\n20", `say "hi`,
		} {
			log := withText(columns, text)
			if got, err := Read(strings.NewReader(log), 0); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%+v, %v from\n%s", got, err, log)
			}
		}
	}
}

func TestARecordThatCouldMeanTwoThingsOrIsFaultyIsRefused(t *testing.T) {
	const header = "JobID|Submit|Elapsed|JobName|NCPUS|Comment\n"
	const start = "1|2026-03-14T08:00:00|02:00:00|"
	for text, want := range map[string]string{
		header + start + "run|7|64|none\n":                            `line 2: ncpus could be "7" or "64"`,
		header + start + "run\n" + start + "run|64|none\n":            "line 2: it has 4 fields, where the header has 6",
		header + start + "run|64|none\n2|2026-03-14T08:00:00|soon\n":  "line 3: it has 3 fields",
		"JobID|Submit|Elapsed|Account|NCPUS\n" + start + "one|2|64\n": "line 2: it has 6 fields, where the header has 5",
	} {
		if _, err := Read(strings.NewReader(text), 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %s", err, want)
		}
	}
}

func TestWhatATableCutsShortIsReadOrNamed(t *testing.T) {
	table := func(rows ...[5]string) string {
		text := "JobID             User              Submit               Start                 End    Elapsed NCPUS  Timelimit\n" +
			"------------ --------- ------------------- ------------------- ------------------- ---------- ----- ----------\n"
		for _, r := range rows {
			text += fmt.Sprintf("%-12s %9s 2026-03-01T08:00:00 2026-03-01T08:00:00 %19s %10s    64 %10s \n", r[0], r[1], r[2], r[3], r[4])
		}
		return text
	}
	log := read(t, table(
		[5]string{"1", "u1", "2026-03-01T10:00:00", "02:00:00", "30-00:00:+"},
		[5]string{"12345678_10+", "u1", "2026-03-12T08:00:42", "11-00:00:+", "365-12:30+"},
		[5]string{"12345678_10+", "", "2026-03-12T08:00:42", "11-00:00:+", ""}))
	if got, want := fmt.Sprint(len(log.Jobs), int(log.Jobs[0].Estimate), int(log.Jobs[1].Run), int(log.Jobs[1].Estimate)),
		fmt.Sprint(2, 30*86400, 11*86400+42, 365*86400+45000); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	_, err := Read(strings.NewReader(table([5]string{"1", "u1", "2026-03-01+", "02:00:00", "04:00:00"})), 0)
	if err == nil || !strings.Contains(err.Error(), "which sacct has cut short; use sacct") {
		t.Error(err)
	}
}
