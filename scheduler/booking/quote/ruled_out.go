package quote

import (
	"errors"
	"fmt"
)

// ErrRuledOut is an ErrNoRoom where the hosts and pools were free, or that is not known, and a rule kept them from being had.
// Berth's own moves and a trial give it, since it can pass without any hold being freed.
var ErrRuledOut = fmt.Errorf("%w within the rules", ErrNoRoom)

// whyNot turns a search's ErrNoRoom into ErrRuledOut, where that is so.
func (q *Quoter) whyNot(err error) error {
	if !errors.Is(err, ErrNoRoom) {
		return err
	}
	first, last := q.starts()
	if _, found := q.fit(q.opens(first), last); found {
		return ErrRuledOut
	}
	return err
}
