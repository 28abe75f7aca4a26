package edit

import (
	"fmt"
	"strings"
)

// Phrase is shown without the quotes that an operator's own text gets.
type Phrase string

// Differences lists how a stored thing is about to change: "size from 10 to 4".
type Differences []string

// Compare adds a line if the two values differ.
func (d *Differences) Compare(what string, from, to any) {
	if before, after := shown(from), shown(to); before != after {
		*d = append(*d, fmt.Sprintf("%s from %s to %s", what, before, after))
	}
}

func shown(value any) string {
	if text, isText := value.(string); isText {
		return fmt.Sprintf("%q", text)
	}
	return fmt.Sprint(value)
}

// NoteChanges reports the differences, and whether there are any.
func (e *Edit) NoteChanges(what string, d Differences) bool {
	if len(d) > 0 {
		e.Note("Changed %s: %s", what, strings.Join(d, ", "))
	}
	return len(d) > 0
}
