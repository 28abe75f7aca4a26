// Package quote decides: given a snapshot, the terms and a request, what would be held, moved, displaced and
// charged, or why not. It reads through what it is handed, and writes nothing.
package quote

import "errors"

// ErrNoRoom leaves the lock, so that the refusal is explained outside it.
var ErrNoRoom = errors.New("no room")
