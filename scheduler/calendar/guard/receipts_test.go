package guard_test

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar/guard"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

// world has two processes' receipts on one database, and counts the changes that were committed.
type world struct {
	*schedulertest.World
	first, second *guard.Receipts
	changes       int
}

func newWorld(t *testing.T) *world {
	w := schedulertest.New(t, schedulertest.Federation)
	return &world{World: w, first: guard.NewReceipts(w.Store, w.Clock), second: guard.NewReceipts(w.Store, w.Clock)}
}

func (w *world) change(ctx context.Context) []byte {
	if err := w.Store.Transaction(ctx, func(*store.Store) error { return nil }); err != nil {
		return []byte(err.Error())
	}
	w.changes++
	return []byte("the secret")
}

func TestATwinThatCommitsFirstIsTheOnlyOneToAct(t *testing.T) {
	w := newWorld(t)
	earlier, err := w.first.Once(t.Context(), "form", func(ctx context.Context) []byte {
		if earlier, err := w.second.Once(t.Context(), "form", w.change); earlier != nil || err != nil {
			t.Errorf("the twin got %v, %v", earlier, err)
		}
		return w.change(ctx)
	})
	if err != nil || earlier == nil || string(earlier.Answer) != "the secret" || w.changes != 1 {
		t.Fatalf("%d changes, and the repeat got %v, %v", w.changes, earlier, err)
	}
	receipt, err := w.Store.Receipt(t.Context(), fmt.Sprintf("%x", sha256.Sum256([]byte("digest form"))))
	if err != nil {
		t.Fatal(err)
	}
	if stored, err := base64.StdEncoding.DecodeString(receipt.Answer); err != nil || strings.Contains(string(stored), "secret") {
		t.Errorf("the answer is stored as %q, with %v", stored, err)
	}
}

func TestARefusedRequestCanBeSentAgain(t *testing.T) {
	w := newWorld(t)
	refused := func(ctx context.Context) []byte {
		return w.change(guard.Require(ctx, func(context.Context) error { return models.ErrForbidden }))
	}
	for _, act := range []func(context.Context) []byte{refused, w.change} {
		if earlier, err := w.first.Once(t.Context(), "form", act); earlier != nil || err != nil {
			t.Fatalf("got %v, %v", earlier, err)
		}
	}
	if w.changes != 1 {
		t.Errorf("%d changes", w.changes)
	}
}

func TestARequestThatIsAbandonedAfterItsChangeStillLeavesItsAnswer(t *testing.T) {
	w := newWorld(t)
	ctx, abandon := context.WithCancel(t.Context())
	_, err := w.first.Once(ctx, "form", func(ctx context.Context) []byte {
		defer abandon()
		return w.change(ctx)
	})
	earlier, findErr := w.second.Find(t.Context(), "form")
	if err := errors.Join(err, findErr); err != nil || earlier == nil || string(earlier.Answer) != "the secret" {
		t.Errorf("got %v, %v", earlier, err)
	}
}
