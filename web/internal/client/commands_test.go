package client_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
)

const logIn = "$ berth login https://berth.example.org <token.txt >/dev/null\n"

func TestTheExamplesInTheDocs(t *testing.T) {
	page, err := os.ReadFile("../../../docs/researchers/command-line.md")
	if err != nil {
		t.Fatal(err)
	}
	var transcript strings.Builder
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllSubmatch(page, -1) {
		transcript.Write(block[1])
	}
	if run, written := strings.Count("\n"+transcript.String(), "\n$ "), strings.Count(string(page), "\n$ "); run == 0 || run != written {
		t.Fatalf("%d of %d examples would run", run, written)
	}
	newDesk(t).follow(transcript.String())
}

func TestATokenIsKeptPrivateAndGoesOnlyToItsPortal(t *testing.T) {
	stranger := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("a stranger was sent %v", r.Header) }))
	t.Cleanup(stranger.Close)
	mover := httptest.NewServer(http.RedirectHandler(stranger.URL, http.StatusTemporaryRedirect))
	t.Cleanup(mover.Close)
	newDesk(t).follow(`
$ berth list; echo $?
berth: run berth login with your portal's address first, or set BERTH_URL and BERTH_TOKEN
4
$ berth login berth_SECRET; echo $?
berth: give the portal's address, such as https://berth.example.org; a token is asked for, and is never an argument
2
$ echo berth_WRONG | berth login https://berth.example.org; echo $?; test ! -e berth
berth: the token is wrong, …
4
$ mkdir berth; echo damaged >berth/login.json; chmod 644 berth/login.json; berth list; echo $?
berth: …/login.json is damaged; run berth login again
4
$ berth login https://berth.example.org/profile <token.txt >/dev/null; ls -l berth | cut -c1-10
total …
-rw-------
$ BERTH_URL=` + stranger.URL + ` berth list; echo $?
berth: there is no token for …
4
$ berth login ` + mover.URL + ` <token.txt; echo $?
berth: … sends requests on to …
1
$ BERTH_DURATION=9h berth book --pool solver --start now --duration 1h --quiet 2>/dev/null
1
$ BERTH_TOKEN=$(cat other.txt) berth cancel 1; echo $?
berth: there is no such thing, or it belongs to another community
5
$ BERTH_TOKEN=$(cat lead.txt) berth list --mine
No bookings. berth offers finds slots.
$ berth logout >/dev/null; test ! -e berth/login.json
$ BERTH_URL=https://berth.example.org BERTH_TOKEN=$(cat lead.txt) berth list
ID …
1 …member@example.org…`)
}

func TestNumbersWithLeadingZerosAreDecimal(t *testing.T) {
	newDesk(t).follow(logIn + `$ berth book --instances 010 --cores 1 --memory 1GiB --part instances=011,cores=1,memory=1GiB --start "2027-04-14 09:00" --end 17:00 --quiet 2>/dev/null
1
$ berth show 1 --json | grep -o '"instances": *[0-9]*' | tr -d ' '
"instances":10
"instances":11
$ berth extend 1 --until 18:00 >/dev/null
Read --until "18:00" as Wed 2027-04-14 18:00 …`)
}

func TestALostAnswerBooksOnce(t *testing.T) {
	d := newDesk(t)
	const book = "$ berth book --pool solver --start 'tomorrow 9:00' --duration 1h --quiet"
	d.toLose.Store(1)
	d.follow(logIn + book + " 2>/dev/null\n1")
	d.toLose.Store(3)
	d.follow(book + ` 2>said; echo $?; cat said
6
Read …
berth: https://berth.example.org did not answer: bad gateway

It may have been booked. This finds out, and books only if it was not:
  berth book --pool solver=1 --start '2027-03-02 09:00' --duration 1h --key …
$ eval "$(tail -n 1 said) --quiet" 2>/dev/null
2
$ berth list --limit 1
ID …
1 …
There are more than these 1: raise --limit, or narrow the list.
$ berth list --all | wc -l
…3`)
}

func TestEverySuggestedCommandWorks(t *testing.T) {
	const takeEach = `2>&1 | grep '^  berth ' >ways; while read -r way; do id=$(eval "$way --quiet" 2>/dev/null) && berth show $id | sed -n 1p && berth cancel $id --scope $scope >/dev/null; done <ways`
	newDesk(t).follow(logIn + `$ berth book --site south --hosts 3 --start '2027-03-08 09:00' --duration 2h --quiet 2>/dev/null
1
$ scope=one; berth book --site south --hosts 2 --part instances=2,cores=2,splittable --pool solver=2 --name="-it's \$(a) \"test\"" --start '2027-03-08 03:30' --zone America/New_York --duration 2h ` + takeEach + `
Booking  2, -it's $(a) "test"
Booking  3, -it's $(a) "test"
Booking  4, -it's $(a) "test"
$ scope=all; berth book --site south --hosts 2 --name Weekly --start '2027-03-01 10:00' --duration 1h --repeat weekly --until '15 Mar' ` + takeEach + `
Booking  5, Weekly
Booking  8, Weekly
$ berth book --site south --hosts 2 --start '2027-03-07 08:00' --duration 1h --repeat daily --count 3 --quiet 2>/dev/null
10
$ berth extend 10 1h --scope all 2>said; echo $?; cat said
3
berth: Mon 2027-03-08 08:00 CET: not enough of its hosts at south: …

Only the 2 that fit:
  berth extend 10 1h --scope all --skip-clashes
$ eval "$(tail -n 1 said)" >/dev/null; berth list | grep -c ' 2h '
3`)
}

func TestWrongInputNamesItsFlagAndBooksNothing(t *testing.T) {
	d := newDesk(t)
	d.write("latin.sh", "echo caf\xE9")
	var transcript strings.Builder
	for flags, message := range map[string]string{
		"--hosts 1 --duration 1h":                                "say when: …",
		"--hosts 0 --pool solver --start now --duration 1h":      "--hosts: expected number >= 1",
		"--hosts 1 --part site=x,hosts=1 --queued --duration 1h": "part 2 --site: there is no site \"x\"…",
		"--part hots=1 --queued":                                 "--part: … unknown flag --hots…",
		"--pool solver=two --queued":                             "--pool: \"solver=two\" cannot be used…",
		"--hosts 99 --start now --duration 1h":                   "--hosts: …",
		"--hosts 1 --start 03/04/2027":                           "--start: … day and month could be either way round…",
		"--hosts 1 --start now --duration 2":                     "--duration: … with its unit…",
		"--hosts 1 --start now --zone Berlin":                    "--zone: there is no zone \"Berlin\"…",
		"--hosts 1 --start 14:00 --end today":                    "--end: give a --start before it",
		"--hosts 1 --start now --repeat daily":                   "--repeat: a series must end…",
		"--hosts 1 --start now --count 3":                        "…give --repeat too",
		"--hosts 1 --queued --script latin.sh":                   "--script: latin.sh is empty, or is not text in UTF-8",
		"--hosts 1 --start now --duration 1h --repeat FREQ=X":    "--repeat: it cannot be read…",
	} {
		transcript.WriteString("$ berth book " + flags + "; echo $?\n…\nberth: " + message + "\n…\n2\n")
	}
	d.follow(logIn + transcript.String() + `$ berth list --all --json
{
  "items": [],
  "next": ""
}
$ berth show 7 --json 2>/dev/null
…
  "status": 404,
…
$ echo $?
5`)
}

func TestWaitingEndsWithTheBooking(t *testing.T) {
	newDesk(t).follow(logIn + `$ berth book --pool solver --start now --duration 1h --quiet 2>/dev/null
1
$ berth wait 1 >/dev/null 2>&1; berth cancel 1
Booking 1 is ending, and costs 0 credits.
$ berth wait 1 --for done 2>/dev/null | grep State; berth wait 1 --for confirmed >/dev/null
State    done, Released early
$ berth book --pool solver --start tomorrow --duration 1h --quiet 2>/dev/null
2
$ (berth cancel 2 >/dev/null &); berth wait 2 >/dev/null; echo $?
…
berth: booking 2 is over: cancelled…
7
$ berth extend 2 1h; echo $?
berth: …
3
$ berth show 1 --history
WHEN …
Mon 2027-03-01 09:0… CET …member@example.org  Booked
…`)
}

func TestCompletion(t *testing.T) {
	newDesk(t).follow(logIn + `$ berth book --pool solver --start tomorrow --duration 1h --quiet 2>/dev/null
1
$ for line in 'berth ex' 'berth book --da' 'berth book --site so' 'berth book --pool w' 'berth cancel ' 'berth wait 1 --for a' 'berth serve --lis'; do COMP_LINE=$line berth; done
extend
--dataset
south
wind-tunnel
1
active
--listen
$ berth completion bash
complete -o default -C berth berth`)
}

// A real portal refuses control characters in a name, so this one is not.
func TestAPortalCannotSteerTheTerminal(t *testing.T) {
	const nasty = `a\u001b[2J\u009b\u202e\r\nb`
	hostile := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := `{"id": "1", "name": "X", "detail": "X", "connect": {"X": "X"}, "items": [{"id": "X", "name": "X", "what": "X", "output": "X"}],
			"alternatives": [{"cost": "X", "request": {"name": "X"}}], "raw": "` + "\u009b\x7f" + `"}`
		if r.Method == http.MethodPost {
			w.WriteHeader(http.StatusConflict)
		}
		_, _ = w.Write([]byte(strings.ReplaceAll(body, "X", nasty)))
	}))
	t.Cleanup(hostile.Close)
	d := &desk{t: t, folder: t.TempDir(), address: hostile.URL}
	d.follow(`$ echo token | berth login https://berth.example.org >all
$ for words in list 'list --json' 'show 1' 'show 1 --json' 'show 1 --history' 'show 1 --output' 'book --queued'; do berth $words; done >>all 2>&1; COMP_LINE='berth show ' berth >>all
$ LC_ALL=C tr -d '\n -~' <all
$ berth show 1 | sed -n 1p
Booking  1, a\x1b[2J\u009b\u202e\r\nb
$ test "$(grep -c 2J all)" -gt 15`)
}

func TestWorkersAreCountedOnlyUntilTheEnd(t *testing.T) {
	portal := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		state := "starting"
		if strings.HasSuffix(r.URL.Path, "/2") {
			state = "done"
		}
		_, _ = w.Write([]byte(`{"state": "` + state + `", "workers": {"total": 2}}`))
	}))
	t.Cleanup(portal.Close)
	d := &desk{t: t, folder: t.TempDir(), address: portal.URL}
	d.follow(`$ echo token | berth login https://berth.example.org >/dev/null
$ (berth show 1; berth show 2) | grep -e State -e Workers
State …starting
Workers  0 of 2 ready
State …done`)
}

func TestABlockAndASeatInIt(t *testing.T) {
	newDesk(t).follow(`
$ berth login https://berth.example.org <token.txt >/dev/null
$ berth book --site north --hosts 1 --gpus 4 --start now --duration 1h --each-cores 64 --each-gpus 1/4 --quiet
Read --start …
This block is too small for everyone: it has room for 1 of …
1
$ berth show 1 2>&1 | grep -e Each -e inside
Each member …cores 64, gpus 0.25
…berth book --inside 1
$ berth book --inside 1 --cores 2 --quiet
2
$ berth book --inside 1 --gpus 1; echo $?
berth: …your share of … is 64 cores and 1/4 of a GPU; ask for no more than that
2
$ berth check-in 2; echo $?
berth: this booking needs no check-in; just use it
3
$ berth cancel 1 --reason "No class today" >/dev/null; berth show 1 | grep -c "No class today"
1
`)
}

func TestAMembersDailyChanges(t *testing.T) {
	d := newDesk(t)
	d.write("flow.yaml", "name: Pipeline\nbookings:\n  - {name: mesh, duration: 1h, parts: [{hosts: 1}]}\n  - {name: solve, after: [mesh], duration: 1h, parts: [{hosts: 1}]}\n")
	d.follow(`
$ berth login https://berth.example.org <token.txt >/dev/null
$ for hour in 10 14; do berth book --pool wind-tunnel --start "2027-03-22 $hour:00" --duration 2h -q 2>/dev/null; done
1
2
$ berth rename 1 "Flap test" | head -1
Booking …1, Flap test
$ berth move 1 "2027-03-22 13:00" 2>&1 | grep -m1 "berth move" | sh 2>/dev/null | grep -c "When.*2027-03-22"
1
$ berth share 1 --co-owners lead@example.org --json | grep -c lead@example.org
1
$ berth share 1; echo $?
berth: say what to share: …
2
$ berth resize 1 2; echo $?
berth: …
3
$ berth waiting join --pool wind-tunnel --start "2027-03-22 14:00" --duration 1h --name Spare 2>/dev/null | tail -1
1 …waiting …Spare …
$ berth cancel 2 >/dev/null; berth waiting book 1 | head -1
Booking …3, Spare
$ berth workflows book flow.yaml --latest-end "2027-03-05 12:00" --dry-run 2>/dev/null | tail -1
Cost …credits
$ berth workflows book flow.yaml --earliest "2027-03-04 12:00" --latest-end "2027-03-05 12:00" 2>/dev/null | head -2
ID …
1 …Pipeline …2 confirmed
$ berth workflows cancel 1 | sed -n 2p
1 …Pipeline …2 cancelled
$ printf '%s\n' 'name: 2027-03-01' 'max_cost: 50000' 'window: {earliest: 2027-03-04 12:00:00, latest_end: 2027-03-06 12:00}' 'bookings: [{name: 1, runs: 010, duration: 1h, parts: [{hosts: 1}]}]' >typed.yaml
$ BERTH_KEY=k BERTH_DRY_RUN=true berth workflows book typed.yaml 2>notes | sed -n 2p; grep -c 'Read line 3' notes
2 …2027-03-01  …10 confirmed
2
$ (cat flow.yaml; echo ---; cat flow.yaml) >two.yaml; berth workflows book two.yaml 2>&1 | cat
berth: two.yaml has more than one document…
$ sed -i s/duration/length/ flow.yaml; berth workflows book flow.yaml 2>&1 | head -1
berth: bookings[0].length: there is no such field…
`)
}

func TestAnAdminsAndAnOperatorsDay(t *testing.T) {
	newDesk(t).follow(`
$ berth login https://berth.example.org <lead.txt >/dev/null
$ berth members set new@example.org admin | tail -1
new@example.org …admin …invitation
$ berth members remove new@example.org; berth members | grep new@ | wc -l
new@example.org is removed.
0
$ berth quotas set default --credits 5000 --longest "2 days" --pool solver=2 --approve-above-credits 1 | tail -1
default …pool solver=2, credits 5000, longest 48h, approve-above-credits 1 …lead@example.org
$ berth quotas set default --cores=-1; echo $?
berth: --cores: use 0 or more…
2
$ BERTH_TOKEN=$(cat token.txt) berth book --site south --hosts 1 --start "2027-03-22 10:00" --duration 1h -q 2>/dev/null
1
$ berth approvals | tail -1
1 …member@example.org …16
$ berth approvals approve 1 | grep State
State …confirmed
$ berth usage 2>/dev/null | grep member@
member@example.org …0 …16 …5000 a month
$ berth statement physics-silver | tail -1
all …0
$ berth maintenance plan --site south --start "2027-03-22 09:00" --end 12:00 --reason Power 2>/dev/null; echo $?
5
$ berth login https://berth.example.org <operator.txt >/dev/null
$ berth maintenance plan --site south --start "2027-03-22 09:00" --end 12:00 --reason Power --dry-run 2>/dev/null | tail -1; berth maintenance | wc -l
Stranded …1
1
$ berth maintenance plan --pool solver --amount 2 --start "2027-03-22 09:00" --end 12:00 --reason Upgrade >/dev/null 2>&1; berth maintenance cancel 1
Maintenance 1 is called off, or has ended.
`)
}
