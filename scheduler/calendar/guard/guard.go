// Package guard keeps a request that is stale or repeated from changing anything. Its checks run in
// the transaction that makes the change, whichever service that belongs to. It knows nothing of HTTP.
package guard

import (
	"context"

	"github.com/berth-portal/berth/models/store"
)

// Require gives a context whose first change is made only if the check passes.
// The check may read through any service, with the context that it is given, and nothing changes meanwhile.
func Require(ctx context.Context, check func(context.Context) error) context.Context {
	ctx, _ = store.Require(ctx, check)
	return ctx
}
