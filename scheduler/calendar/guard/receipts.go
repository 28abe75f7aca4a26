package guard

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

const (
	// ReceiptsKept is how long a repeat is known for one.
	ReceiptsKept = 90 * models.Day
	// answersKept is enough for a double click or a reload. Later, the first answer may no longer be true.
	answersKept = 10 * models.Minute
	// answerDue is how long after its change a request may still be working on its answer.
	answerDue = models.Minute
)

var errRepeat = models.Conflict("this was sent twice, and took effect the first time")

// Receipts lets a request act once, however often it is sent and to whichever process.
type Receipts struct {
	store *store.Store
	clock clockwork.Clock
}

// NewReceipts gives the service.
func NewReceipts(st *store.Store, clock clockwork.Clock) *Receipts { return &Receipts{st, clock} }

func (r *Receipts) now() models.Time { return models.TimeOf(r.clock.Now()) }

// Earlier is what became of a request when it was first sent.
type Earlier struct {
	At models.Time
	// Answer is nil if it is no longer kept, or is not there yet.
	Answer []byte
	// Answering says that the answer may yet come.
	Answering bool
}

// Once runs act, unless the request has changed something before, in which case it gives what became of that.
// A request that changes nothing leaves no receipt, and can be tried again.
//
// The request's text must hold a secret that is stored nowhere. The answer is sealed with it, as it may show a new token.
func (r *Receipts) Once(ctx context.Context, request string, act func(context.Context) (answer []byte)) (*Earlier, error) {
	if earlier, err := r.Find(ctx, request); earlier != nil || err != nil {
		return earlier, err
	}
	// A double click abandons the first request. Once that is making its change it must finish, since the second needs its answer.
	acting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	detach := context.AfterFunc(ctx, cancel)
	defer detach()
	acting, receipt := store.Require(acting, func(ctx context.Context) error {
		detach()
		added, err := r.store.AddReceipt(ctx, models.Receipt{Digest: digestOf(request), At: r.now()})
		if err == nil && !added {
			return errRepeat
		}
		return err
	})
	answer := act(acting)
	if !receipt.Met() {
		return r.Find(ctx, request) // It may have been refused for what its twin has just done.
	}
	return nil, r.keepAnswer(acting, request, answer)
}

func (r *Receipts) keepAnswer(ctx context.Context, request string, answer []byte) error {
	seal, err := sealOf(request)
	if err != nil {
		return err
	}
	sealed := base64.StdEncoding.EncodeToString(seal.Seal(nil, nil, answer, nil))
	return r.store.Transaction(ctx, func(tx *store.Store) error { return tx.SetReceiptAnswer(ctx, digestOf(request), sealed) })
}

// Find gives nil unless the request has changed something.
func (r *Receipts) Find(ctx context.Context, request string) (*Earlier, error) {
	receipt, err := r.store.Receipt(ctx, digestOf(request))
	if errors.Is(err, models.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	age := models.Seconds(r.now() - receipt.At)
	if receipt.Answer == "" || age > answersKept {
		return &Earlier{At: receipt.At, Answering: age <= answerDue}, nil
	}
	sealed, err := base64.StdEncoding.DecodeString(receipt.Answer)
	if err != nil {
		return nil, err
	}
	seal, err := sealOf(request)
	if err != nil {
		return nil, err
	}
	answer, err := seal.Open(nil, nil, sealed, nil)
	return &Earlier{At: receipt.At, Answer: answer}, err
}

// Tidy deletes old receipts and answers.
func (r *Receipts) Tidy(ctx context.Context) error {
	now := r.now()
	return r.store.Transaction(ctx, func(tx *store.Store) error {
		return tx.DeleteReceipts(ctx, now.Add(-ReceiptsKept), now.Add(-answersKept))
	})
}

func digestOf(request string) string {
	sum := sha256.Sum256([]byte("digest " + request))
	return hex.EncodeToString(sum[:])
}

func sealOf(request string) (cipher.AEAD, error) {
	key := sha256.Sum256([]byte("seal " + request))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
