// Package must shortens the steps of a test that are not expected to fail. Only tests and their helpers import it.
package must

import (
	"iter"
	"testing"
)

// OK ends the test if there is an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Do panics if there is an error. It is for code that has no test at hand.
func Do(err error) {
	if err != nil {
		panic(err)
	}
}

// Get gives the result of a call, and panics if the call failed.
func Get[T any](value T, err error) T {
	Do(err)
	return value
}

// ErrorOf gives only the error of a call, for a table of calls that should be refused.
func ErrorOf[T any](_ T, err error) error { return err }

// All gives the values of a sequence, and panics at an error.
func All[T any](values iter.Seq2[T, error]) (all []T) {
	for value, err := range values {
		all = append(all, Get(value, err))
	}
	return all
}
