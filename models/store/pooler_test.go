//go:build full

package store_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/models/store/storetest"
)

func eachWayToConnect(t *testing.T, test func(t *testing.T, address string, pooled bool)) {
	t.Run("direct", func(t *testing.T) { test(t, storetest.PostgresURL(t), false) })
	for _, mode := range []storetest.PoolMode{storetest.SessionMode, storetest.TransactionMode} {
		t.Run(string(mode), func(t *testing.T) { test(t, storetest.PooledURL(t, mode), true) })
	}
}

func TestProcessesThatStartTogetherMigrateOnceAndWork(t *testing.T) {
	eachWayToConnect(t, func(t *testing.T, address string, _ bool) {
		work := func(process int) error {
			s, err := store.OpenPostgres(t.Context(), address)
			if err != nil {
				return err
			}
			for i := 0; i < 20 && err == nil; i++ {
				name := fmt.Sprint("c", process, "-", i)
				err = s.Transaction(t.Context(), func(tx *store.Store) error { return tx.SaveCommunity(t.Context(), &models.Community{Name: name}) })
				if err == nil {
					_, err = s.CommunityNamed(t.Context(), name)
				}
			}
			return errors.Join(err, s.Close())
		}
		var all sync.WaitGroup
		for process := range 3 {
			all.Go(func() {
				if err := work(process); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
	})
}

func TestTransactionsHaveTheirTimeoutsAndOnlyDirectOnesPrepare(t *testing.T) {
	eachWayToConnect(t, func(t *testing.T, address string, pooled bool) {
		s, err := store.OpenPostgres(t.Context(), address)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = s.Close() }()
		look := func(tx *store.Store) error {
			got, err := tx.Text(t.Context(), `SELECT concat_ws(' ', current_setting('lock_timeout'),
				current_setting('idle_in_transaction_session_timeout'), (EXISTS (SELECT FROM pg_prepared_statements))::text)`)
			if want := fmt.Sprint("30s 30s ", !pooled); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
			return err
		}
		must.OK(t, s.Transaction(t.Context(), look))
		must.OK(t, s.View(t.Context(), look))
	})
}
