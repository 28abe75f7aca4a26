package backup_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
	"github.com/berth-portal/berth/web/internal/backup"
)

func feedPath(t *testing.T, c apptest.Client) string {
	var me struct {
		FeedURL string `json:"feed_url"`
	}
	must.Do(json.Unmarshal([]byte(get(t, c, "/api/v1/me")), &me))
	return must.Get(url.Parse(me.FeedURL)).Path
}

// withSecrets gives a portal that has one of each kind, all but two of which contain "hush".
func withSecrets(t *testing.T) (berth *apptest.Running, member apptest.Client, booking models.ID) {
	berth = apptest.Start(t, apptest.Options{Settings: fresh(t), Federation: schedulertest.Federation, NoWorkers: true})
	member = apptest.Client{Address: berth.Address, Token: berth.Token("member@example.org")}
	_, booking = book(t, member, 0)
	ctx := t.Context()
	pool := *must.Get(berth.Store.Inventory(ctx)).PoolNamed("solver")
	pool.Server.Command = []string{"rlmstat", "-z", "hush"}
	must.Do(berth.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.AddSessionKeys(ctx, models.SessionKeys{BookingID: booking, Key: "hush", Token: "hush"}); err != nil {
			return err
		}
		if err := tx.SavePool(ctx, &pool); err != nil {
			return err
		}
		if err := tx.AddFetch(ctx, &models.Fetch{PersonID: 1, Duty: models.DutyFetch, Address: "https://images.example.org/a?signature=hush"}); err != nil {
			return err
		}
		return tx.AddMail(ctx, &models.Mail{Body: "Go to /decline/hush", DeclineURL: "/decline/hush"})
	}))
	return berth, member, booking
}

func TestADumpHasNoSecretAndARestoreHasThemAll(t *testing.T) {
	t.Parallel()
	from, member, booking := withSecrets(t)
	feed, guest := feedPath(t, member), must.Get(from.Store.Guest(t.Context(), "guest@example.com"))
	file := backUp(t, from.App)
	dumped := fmt.Sprint(dump(t, databaseIn(t, file)))
	for _, secret := range []string{"hush", guest.Secret, strings.TrimSuffix(filepath.Base(feed), ".ics")} {
		if strings.Contains(dumped, secret) {
			t.Errorf("the dump has %s", secret)
		}
	}

	to, ctx := apptest.Start(t, apptest.Options{Settings: fresh(t), NoWorkers: true}), t.Context()
	must.Get(backup.Restore(ctx, to.App, file))
	member.Address = to.Address
	if now := feedPath(t, member); now != feed || !strings.Contains(get(t, member, feed), "BEGIN:VEVENT") {
		t.Errorf("the feed was at %s, and is at %s", feed, now)
	}
	keys, mail := must.Get(to.Store.SessionKeys(ctx, booking)), must.Get(to.Store.NextMail(ctx, 1))
	got := fmt.Sprintln(keys.Key, keys.Token, mail.Body, mail.DeclineURL, must.Get(to.Store.NextFetch(ctx, models.DutyFetch)).Address,
		must.Get(to.Store.Inventory(ctx)).PoolNamed("solver").Server.Command, must.Get(to.Store.GuestWithSecret(ctx, guest.Secret)).Address)
	if want := "hush hush Go to /decline/hush /decline/hush https://images.example.org/a?signature=hush [rlmstat -z hush] guest@example.com\n"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestAnUpgradeSealsWhatWasInTheClear(t *testing.T) {
	t.Parallel()
	old := databaseIn(t, "testdata/v1.zip")
	db := openRaw(t, old)
	must.Get(db.ExecContext(t.Context(), "UPDATE session_keys SET key = 'a-private-key', token = 'a-private-token'"))
	secrets := column(t, db, "SELECT secret FROM feeds UNION SELECT key FROM session_keys UNION SELECT token FROM session_keys")
	feeds := column(t, db, "SELECT secret FROM feeds")
	must.Do(db.Close())

	berth := apptest.Start(t, apptest.Options{Settings: app.Settings{Data: filepath.Dir(old)}, NoWorkers: true})
	stored := string(must.Get(os.ReadFile(old))) + string(must.Get(os.ReadFile(old+"-wal")))
	for _, secret := range secrets {
		if strings.Contains(stored, secret) {
			t.Errorf("the file still has %s", secret)
		}
	}
	get(t, apptest.Client{Address: berth.Address}, models.FeedPath+feeds[0]+".ics")
	if keys := must.Get(berth.Store.SessionKeys(t.Context(), 1)); keys.Key != "a-private-key" {
		t.Errorf("the session's key is %q", keys.Key)
	}
	if mode := must.Get(os.Stat(filepath.Join(berth.Settings.Data, app.KeyFile))).Mode(); mode != 0o600 {
		t.Errorf("the key has mode %v", mode)
	}
}

func TestProcessesThatStartTogetherAgreeOnOneKey(t *testing.T) {
	t.Parallel()
	settings, log := fresh(t), apptest.Start(t, apptest.Options{NoWorkers: true}).Log
	settings.Data = t.TempDir()
	secrets := make([]string, 4)
	var all sync.WaitGroup
	for i := range secrets {
		all.Go(func() {
			a, err := app.Open(t.Context(), settings, clockwork.NewRealClock(), log)
			if err != nil {
				t.Error(err)
				return
			}
			secrets[i] = must.Get(a.Store.Guest(t.Context(), "guest@example.com")).Secret
			must.Do(a.Close())
		})
	}
	all.Wait()
	if strings.Count(fmt.Sprint(secrets), secrets[0]) != len(secrets) {
		t.Errorf("they read %q", secrets)
	}
}

func TestALostKeyStopsBerthUntilItIsBackOrGivenUp(t *testing.T) {
	t.Parallel()
	berth, member, _ := withSecrets(t)
	feed, ctx := feedPath(t, member), t.Context()
	must.Do(berth.Store.SaveGuest(ctx, &models.Guest{Address: must.Get(berth.Store.Guest(ctx, "guest@example.com")).Address, Declined: true}))
	berth.Stop()
	forget := func() error { return app.ForgetKey(ctx, berth.Settings, berth.Clock, berth.Log) }
	if err := forget(); err == nil || !strings.Contains(err.Error(), "nothing was changed") {
		t.Fatalf("with the key in place: %v", err)
	}

	path := filepath.Join(berth.Settings.Data, app.KeyFile)
	expectRefusal := func(says string) {
		t.Helper()
		if _, err := app.Open(ctx, berth.Settings, berth.Clock, berth.Log); err == nil || !strings.Contains(err.Error(), says) {
			t.Fatalf("want %q: %v", says, err)
		}
	}
	must.Do(os.WriteFile(path, []byte(strings.Repeat("ab", 32)), 0o600))
	expectRefusal(path + " is not that key")
	must.Do(os.Remove(path))
	expectRefusal("there is no " + path)

	must.Do(forget())
	again := apptest.Start(t, apptest.Options{Settings: berth.Settings, NoWorkers: true})
	member.Address = again.Address
	if status, _ := member.Call(t, http.MethodGet, feed, ""); status != http.StatusNotFound || !strings.Contains(get(t, member, feedPath(t, member)), "BEGIN:VEVENT") {
		t.Errorf("the old feed answers %d, or the new one lacks the booking", status)
	}
	if guest := must.Get(again.Store.Guest(ctx, "guest@example.com")); !guest.Declined || must.Get(again.Store.GuestWithSecret(ctx, guest.Secret)).Address != guest.Address {
		t.Errorf("the attendee is %+v", guest)
	}
}
