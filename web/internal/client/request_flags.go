package client

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

// requestFlags are what offers and book share.
type requestFlags struct {
	Part  wire.PartRequest `embed:"" group:"What"`
	Parts []string         `name:"part" sep:"none" group:"What" placeholder:"FLAG=VALUE,..." help:"Another part, by the flags above: site=south,hosts=2. Repeat it for more."`
	Pools []string         `name:"pool" group:"What" placeholder:"NAME[=N]" predictor:"pools" help:"Licence seats, instruments or links. Default amount: 1."`

	Start     string              `group:"When" placeholder:"TIME" help:"Such as now, \"tomorrow 09:00\" or \"2027-03-22 14:00\"."`
	Duration  string              `group:"When" placeholder:"LENGTH" xor:"length" help:"Such as 2h, 90min or 3d."`
	End       string              `group:"When" placeholder:"TIME" xor:"length" help:"With --start, in place of a duration."`
	LatestEnd string              `group:"When" placeholder:"TIME" help:"In place of --start: any time that ends by then."`
	Earliest  string              `group:"When" placeholder:"TIME" help:"With --latest-end. Default: now."`
	Request   wire.BookingRequest `embed:""`

	Script   string   `group:"To run" placeholder:"FILE" predictor:"file" help:"In place of an application. Its #SBATCH lines stand in for the flags that you leave out."`
	Inputs   []string `name:"input" sep:"none" group:"To run" placeholder:"FILE" predictor:"file" help:"A file or a folder of this machine, to be in the new folder where it runs. Repeat it for more."`
	UserData string   `group:"To run" placeholder:"FILE" predictor:"file" help:"For cloud-init in each machine."`

	Each wire.Share `embed:"" prefix:"each-" group:"A block"`

	Repeat      string `group:"A series" placeholder:"RULE" help:"daily, weekdays, weekly, monthly or an RRULE."`
	Count       *int   `group:"A series" placeholder:"N" xor:"last" help:"How many times."`
	Until       string `group:"A series" placeholder:"DATE" xor:"last" help:"The last day."`
	SkipClashes bool   `group:"A series" help:"Book those that fit. Otherwise one clash refuses them all."`
	Alike       bool   `group:"A series" help:"Keep each part to one class of host."`
}

func (f *requestFlags) read(s *session) (*wire.BookingRequest, error) {
	r := new(f.Request)
	r.MaxCost = wire.OrNil(wire.OrZero(r.MaxCost)) // An empty flag is one that is left out.
	for _, step := range []func(*session, *wire.BookingRequest) error{f.readWhat, f.readWhen, f.readSeries, f.readFiles, readDirectives, f.nameInputs} {
		if err := step(s, r); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (f *requestFlags) readWhat(_ *session, r *wire.BookingRequest) error {
	if !reflect.ValueOf(f.Part).IsZero() {
		r.Parts = []wire.PartRequest{f.Part}
	}
	r.Each = wire.OrNil(f.Each)
	for _, text := range f.Parts {
		p, err := parsePart(text)
		if err != nil {
			return fail(exitInvalid, "--part: %q cannot be read: %s; write it like site=south,hosts=2", text, err)
		}
		r.Parts = append(r.Parts, p)
	}
	r.Pools = map[string]int{}
	for _, text := range f.Pools {
		name, amount, given := strings.Cut(text, "=")
		n, err := strconv.Atoi(amount)
		if !given {
			n, err = 1, nil
		}
		if _, twice := r.Pools[name]; err != nil || twice {
			return fail(exitInvalid, "--pool: %q cannot be used: name each pool once, with a whole amount, such as solver=2", text)
		}
		r.Pools[name] = n
	}
	return nil
}

// parsePart reads a part's flags without their dashes. They are a line of CSV, so that a value can hold a comma.
func parsePart(text string) (p wire.PartRequest, err error) {
	reader := csv.NewReader(strings.NewReader(strings.ReplaceAll(text, "\n", " ")))
	reader.TrimLeadingSpace = true
	flags, err := reader.Read()
	if err != nil {
		return p, err
	}
	for i, flag := range flags {
		name, value, valued := strings.Cut(flag, "=")
		flags[i] = "--" + strings.ReplaceAll(name, "_", "-")
		if valued {
			flags[i] += "=" + value
		}
	}
	_, err = kong.Must(&p, kong.NoDefaultHelp(), DecimalNumbers()).Parse(flags)
	return p, err
}

func (f *requestFlags) readWhen(s *session, r *wire.BookingRequest) error {
	start, end, err := s.readSpan(flag{"--start", f.Start}, flag{"--end", f.End})
	if err != nil {
		return err
	}
	earliest, latestEnd, err := s.readSpan(flag{"--earliest", f.Earliest}, flag{"--latest-end", f.LatestEnd})
	if err != nil {
		return err
	}
	r.Start = wire.OrNil(start)
	if f.LatestEnd != "" {
		r.Window = &wire.Window{Earliest: cmp.Or(earliest, s.now), LatestEnd: latestEnd}
	}
	switch {
	case f.Earliest != "" && f.LatestEnd == "":
		return fail(exitInvalid, "--earliest: give a --latest-end too")
	case f.End != "" && (f.Start == "" || !end.After(start)):
		return fail(exitInvalid, "--end: give a --start before it")
	case f.End != "":
		r.Duration = models.Seconds(end.Unix() - start.Unix()).String()
	case f.Duration != "":
		length, err := readLength("--duration", f.Duration)
		r.Duration = length.String()
		return err
	}
	return nil
}

func (f *requestFlags) readSeries(s *session, r *wire.BookingRequest) error {
	if f.Repeat == "" {
		if f.Count != nil || f.Until != "" || f.SkipClashes || f.Alike {
			return fail(exitInvalid, "--count, --until, --skip-clashes and --alike are for a series: give --repeat too")
		}
		return nil
	}
	if s.zone == time.Local {
		return fail(exitInvalid, "--zone: a series keeps to the clocks of a named zone; give one, such as Europe/Berlin")
	}
	named := map[string]string{"daily": "FREQ=DAILY", "weekdays": "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR", "weekly": "FREQ=WEEKLY", "monthly": "FREQ=MONTHLY"}[strings.ToLower(f.Repeat)]
	r.Repeat = &wire.Repeat{Rule: cmp.Or(named, strings.TrimSuffix(f.Repeat, ";")), TimeZone: s.zone.String(), SkipClashes: f.SkipClashes, Alike: f.Alike}
	switch {
	case f.Count != nil:
		r.Repeat.Rule += fmt.Sprint(";COUNT=", *f.Count)
	case f.Until != "":
		last, _, err := s.from(s.startOfDay(wire.OrZero(r.Start))).parse(f.Until)
		if err != nil {
			return fail(exitInvalid, "--until: %q cannot be read: %s", f.Until, err)
		}
		s.notes.line("Read --until %q as all of %s (%s).", f.Until, last.In(s.zone).Format("Mon 2006-01-02"), s.zone)
		r.Repeat.Rule += ";UNTIL=" + last.In(s.zone).Format("20060102")
	case named != "":
		return fail(exitInvalid, "--repeat: a series must end; give --count or --until")
	}
	return nil
}

func (f *requestFlags) readFiles(_ *session, r *wire.BookingRequest) (err error) {
	if r.Script, err = readText("--script", f.Script); err == nil {
		r.UserData, err = readText("--user-data", f.UserData)
	}
	return err
}

// maxText is the API's limit for a whole request. The portal says what less it allows of each field.
const maxText = 256 * models.KiB

func readText(flag, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", fail(exitInvalid, "%s: %s", flag, err)
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), int64(maxText)+1))
	switch {
	case err != nil:
		return "", fail(exitInvalid, "%s: %s", flag, err)
	case len(content) > int(maxText):
		return "", fail(exitInvalid, "%s: %s is larger than %s", flag, path, maxText)
	case len(content) == 0 || !models.IsText(string(content)):
		return "", fail(exitInvalid, "%s: %s is empty, or is not text in UTF-8", flag, path)
	}
	return strings.ReplaceAll(string(content), "\r\n", "\n"), nil
}
