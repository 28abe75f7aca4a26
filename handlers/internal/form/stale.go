package form

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar/guard"
	"github.com/berth-portal/berth/views"
)

// ErrStale says that what a form is about has changed since the form was opened.
const ErrStale = models.Conflict("this was changed while you had the form open, so nothing was saved")

// maxMerges bounds how often a form is merged again, because another change came between the merging and the saving.
const maxMerges = 10

// Stored reads what a form is about, as the values that the form would open with.
type Stored func(context.Context) (url.Values, error)

// Open gives a form with the stored values. If stored is nil, the form makes something new, and has the defaults.
func Open(ctx context.Context, stored Stored, defaults url.Values) (views.Form, error) {
	if stored == nil {
		return views.Form{Values: defaults}, nil
	}
	values, err := stored(ctx)
	return views.Opened(values), err
}

// Edit saves a form that edits something. Save finds in the reader what Merge leaves there,
// and its change is made only if that is still up to date. If stored is nil, it only saves.
func (r *Reader) Edit(ctx context.Context, stored Stored, save func(context.Context) error, lists ...string) error {
	if stored == nil {
		return save(ctx)
	}
	for range maxMerges {
		now, err := stored(ctx)
		if err != nil {
			return err
		}
		if err := r.Merge(now, lists...); err != nil {
			return err
		}
		if err := save(r.while(ctx, stored, now)); !errors.Is(err, ErrStale) {
			return err
		}
	}
	return ErrStale
}

// Confirm acts on a form that showed something and asked whether to go on. If that has changed since, it gives ErrStale.
func (r *Reader) Confirm(ctx context.Context, stored Stored, act func(context.Context) error) error {
	now, err := stored(ctx)
	if err != nil {
		return err
	}
	if r.Outdated(now) {
		return ErrStale
	}
	return act(r.while(ctx, stored, now))
}

// Outdated reports whether the form was opened with other values than these.
func (r *Reader) Outdated(now url.Values) bool { return r.Was != nil && !r.sameValues(r.Was, now) }

// while gives a context that changes nothing unless the values are still stored.
func (r *Reader) while(ctx context.Context, stored Stored, values url.Values) context.Context {
	return guard.Require(ctx, func(ctx context.Context) error {
		now, err := stored(ctx)
		if err == nil && !r.sameValues(values, now) {
			return ErrStale
		}
		return err
	})
}

// Merge brings the form up to date: a field that was left alone takes the value that is stored now.
// Where both have changed a field it keeps what was typed, says so at the field, and gives ErrStale.
// The form then counts as opened now, so sending it again overrules the other change.
// Lists are the fields that hold sets, to which both can add and from which both can take.
func (r *Reader) Merge(now url.Values, lists ...string) (err error) {
	was := r.Was
	r.Was = now
	if was == nil {
		return nil
	}
	for _, name := range fieldsOf(was, now) {
		typed := r.Values[name]
		switch {
		case slices.Contains(lists, name):
			kept := without(now[name], without(was[name], typed))
			r.Values[name] = append(kept, without(without(typed, was[name]), kept)...)
		case r.same(typed, was[name]):
			r.Values[name] = now[name]
		case !r.same(now[name], was[name]) && !r.same(now[name], typed):
			r.Invalid.Add(name, "%s", clash(now.Get(name)))
			err = ErrStale
		}
	}
	return err
}

func clash(theirs string) string {
	const advice = "; send the form again to replace that with what you have here"
	if theirs == "" {
		return "someone else has cleared this meanwhile" + advice
	}
	const most = 300
	if letters := []rune(theirs); len(letters) > most {
		theirs = string(letters[:most]) + "…"
	}
	return "someone else has changed this to “" + theirs + "” meanwhile" + advice
}

// Changed reports whether a field differs from what the form was opened with.
func (r *Reader) Changed(name string) bool { return !r.same(r.Values[name], r.Was[name]) }

// ListChanges gives what was added to a list, and what was taken from it.
func (r *Reader) ListChanges(name string) (added, removed []string) {
	return without(r.Values[name], r.Was[name]), without(r.Was[name], r.Values[name])
}

// AsPreviewed reports whether a form that stands under its preview is to be saved. It is not if
// another preview was asked for, or if it no longer holds what was previewed.
func (r *Reader) AsPreviewed() bool {
	if r.Values.Has(views.PreviewButton) {
		r.Values.Del(views.PreviewButton)
		return false
	}
	if r.previewed != nil && !r.sameValues(r.previewed, r.Values) {
		r.Edited = true
		return false
	}
	maps.Copy(r.Values, r.previewed) // Its times may be exact where a field's are not.
	return true
}

func (r *Reader) sameValues(a, b url.Values) bool {
	return !slices.ContainsFunc(fieldsOf(a, b), func(name string) bool { return !r.same(a[name], b[name]) })
}

// same overlooks what a value loses on its way through a browser's field.
func (r *Reader) same(a, b []string) bool {
	plain := func(values []string) (all []string) {
		for _, value := range values {
			value = strings.TrimSpace(strings.ReplaceAll(value, "\r\n", "\n"))
			if value != "" {
				all = append(all, views.LocalValue(value, r.zone))
			}
		}
		return slices.Sorted(slices.Values(all))
	}
	return slices.Equal(plain(a), plain(b))
}

func fieldsOf(a, b url.Values) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

func without(these, those []string) []string {
	excluded := map[string]bool{}
	for _, value := range those {
		excluded[value] = true
	}
	return slices.DeleteFunc(slices.Clone(these), func(value string) bool { return excluded[value] })
}
