package models

import (
	"errors"
	"fmt"
	"strings"
)

// The answers that every service may give. Any other error is Berth's own fault.
var (
	// ErrNotFound also stands for what the caller may not know about.
	ErrNotFound = errors.New("not found")
	// ErrForbidden means that the caller is known, and lacks the role.
	ErrForbidden = errors.New("not allowed")
	// ErrUnauthenticated means that there is no valid login or token.
	ErrUnauthenticated = errors.New("not signed in")
	// ErrBusy means that the caller has too many requests under way. Nothing was changed.
	ErrBusy = errors.New("too many of your requests are waiting their turn; let them finish, and send this one again")
)

// FieldError says what is wrong with one field, and how to mend it.
type FieldError struct {
	// Field is the path in the API's terms, such as "parts[0].hosts"; empty for the input as a whole.
	Field   string
	Message string
}

// Invalid is input that is wrong, or could never fit.
type Invalid []FieldError

// InvalidField reports one wrong field.
func InvalidField(field, format string, args ...any) error {
	var invalid Invalid
	invalid.Add(field, format, args...)
	return invalid
}

// Add records a wrong field.
func (v *Invalid) Add(field, format string, args ...any) {
	*v = append(*v, FieldError{field, fmt.Sprintf(format, args...)})
}

// Err is nil if no field was wrong.
func (v Invalid) Err() error {
	if len(v) == 0 {
		return nil
	}
	return v
}

// For gives the first message about a field, or "".
func (v Invalid) For(field string) string {
	for _, e := range v {
		if e.Field == field {
			return e.Message
		}
	}
	return ""
}

func (v Invalid) Error() string {
	lines := make([]string, len(v))
	for i, e := range v {
		lines[i] = strings.TrimPrefix(e.Field+": "+e.Message, ": ")
	}
	return strings.Join(lines, "; ")
}

// Conflict is a valid request that the present state of things rules out,
// such as cancelling what has ended. Its text is written for the caller.
type Conflict string

// Conflictf formats a Conflict.
func Conflictf(format string, args ...any) error { return Conflict(fmt.Sprintf(format, args...)) }

func (c Conflict) Error() string { return string(c) }

// ErrStale says that what a decision rested on changed before it could be recorded. It is made again a few times before anyone sees this.
const ErrStale = Conflict("others kept changing what this depends on, so nothing was changed; try again")

// NoAnswer is a site that did not answer. Its text is written for the caller.
type NoAnswer string

func (n NoAnswer) Error() string { return string(n) }
