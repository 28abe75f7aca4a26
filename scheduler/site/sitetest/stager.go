package sitetest

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"testing/iotest"

	"github.com/berth-portal/berth/scheduler/site"
)

// StagerSubject is a stager with a real site behind it.
type StagerSubject struct {
	// Open gives the stager anew, as a restarted worker would have it.
	Open func() site.Stager
	// Copy is of Content. The site must not have it yet, and nothing may be using it.
	Copy    site.Copy
	Content []byte
	// Whole counts the copies that the site would boot from, without asking the driver.
	Whole func() int
	// Traces counts all that the site has of the version, whole or not, without asking the driver.
	Traces func() int
}

type stagerTrial struct {
	*testing.T
	StagerSubject
}

// RunStager tests a stager against the contract. It leaves the site without the copy.
func RunStager(t *testing.T, subject StagerSubject) {
	half := subject.Content[:len(subject.Content)/2]
	altered := bytes.Clone(subject.Content)
	altered[len(altered)-1]++
	for _, test := range []struct {
		name string
		// bad is tried first, if there is one.
		bad io.Reader
	}{
		{"staging twice gives one copy", nil},
		{"content that ends early does not count", bytes.NewReader(half)},
		{"content that breaks off does not count", io.MultiReader(bytes.NewReader(half), iotest.ErrReader(errors.New("cut")))},
		{"content with another digest does not count", bytes.NewReader(altered)},
	} {
		t.Run(test.name, func(t *testing.T) {
			trial := stagerTrial{t, subject}
			trial.unstage()
			if test.bad != nil {
				trial.refuses(test.bad)
			}
			trial.stage()
			trial.stage()
			trial.unstage()
		})
	}
}

func (t stagerTrial) refuses(content io.Reader) {
	t.Helper()
	if _, err := t.Open().Stage(t.Context(), t.Copy, content); err == nil {
		t.Fatal("it was accepted")
	}
	if n := t.Whole(); n != 0 {
		t.Fatalf("%d copies count as whole", n)
	}
}

func (t stagerTrial) stage() {
	t.Helper()
	if _, err := t.Open().Stage(t.Context(), t.Copy, bytes.NewReader(t.Content)); err != nil {
		t.Fatal(err)
	}
	if n := t.Whole(); n != 1 {
		t.Fatalf("the site has %d whole copies", n)
	}
}

func (t stagerTrial) unstage() {
	t.Helper()
	if err := t.Open().Unstage(t.Context(), t.Copy, true); err != nil {
		t.Fatal(err)
	}
	if n := t.Traces(); n != 0 {
		t.Fatalf("%d things are left of the copy", n)
	}
}
