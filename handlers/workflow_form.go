package handlers

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

// workflowForm reads the workflow form. Each of its rows is a booking form, with a prefix to every field.
type workflowForm struct {
	*form.Reader
	request models.WorkflowRequest
	// rows has each row's prefix, and items each row as it was read.
	rows  []string
	items []*requestForm
}

// arrangeRows finds the rows that were sent, and adds or removes one as a button asked.
func (f *workflowForm) arrangeRows() {
	for number := 1; number <= models.MaxWorkflowItems; number++ {
		if row := views.WorkflowRow(number); f.Values.Has(row + "name") {
			f.rows = append(f.rows, row)
		}
	}
	f.followRenames()
	f.remove(f.Values.Get("remove"))
	f.renumber()
	if n := len(f.rows); n == 0 || f.Values.Has("add") && n < models.MaxWorkflowItems {
		f.rows = append(f.rows, views.WorkflowRow(n+1))
		f.Values.Set(f.rows[n]+"name", fmt.Sprint("step ", n+1))
		if n > 0 {
			f.Values.Set(f.rows[n]+"after", f.Values.Get(f.rows[n-1]+"name"))
		}
	}
	for _, row := range f.rows {
		setDefaults(f.Reader, map[string]string{row + "what": f.Values.Get("what"), row + "count": "1", row + "duration": "1 h"})
	}
}

// renumber closes the gap that a removed row leaves.
func (f *workflowForm) renumber() {
	sent := maps.Clone(f.Values)
	maps.DeleteFunc(f.Values, func(field string, _ []string) bool { return strings.Contains(field, ":") })
	for i, was := range f.rows {
		f.rows[i] = views.WorkflowRow(i + 1)
		for field, value := range fieldsOf(sent, was) {
			f.Values[f.rows[i]+field] = value
		}
	}
}

// followRenames keeps the links to a booking that has been given another name.
func (f *workflowForm) followRenames() {
	renamed := map[string][]string{}
	for _, row := range f.rows {
		// Until it has a name that a list can hold, the others go on knowing it by the last.
		if name := strings.TrimSpace(f.Values.Get(row + "name")); name != "" && !strings.Contains(name, ",") {
			renamed[strings.TrimSpace(f.Values.Get(row+views.FormerNameField))] = []string{name}
			f.Values.Set(row+views.FormerNameField, name)
		}
	}
	f.relink(renamed)
}

// remove has the bookings that waited for a row wait for what it did.
func (f *workflowForm) remove(row string) {
	if i := slices.Index(f.rows, row); i >= 0 {
		f.rows = slices.Delete(f.rows, i, i+1)
		earlier := namesIn(f.Values.Get(row+"after") + "," + f.Values.Get(row+"after_any"))
		f.relink(map[string][]string{f.Values.Get(row + views.FormerNameField): earlier})
	}
}

// relink replaces names in every row's links. A name that is still in use means the booking that has it now.
func (f *workflowForm) relink(replacements map[string][]string) {
	for _, row := range f.rows {
		delete(replacements, strings.TrimSpace(f.Values.Get(row+"name")))
	}
	for _, row := range f.rows {
		for _, field := range []string{row + "after", row + "after_any"} {
			var names []string
			for _, name := range namesIn(f.Values.Get(field)) {
				others, replaced := replacements[name]
				if !replaced {
					others = []string{name}
				}
				names = append(names, others...)
			}
			f.Values.Set(field, strings.Join(withoutRepeats(names), ", "))
		}
	}
}

func withoutRepeats(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

func fieldsOf(values url.Values, row string) url.Values {
	own := url.Values{}
	for field, value := range values {
		if name, in := strings.CutPrefix(field, row); in {
			own[name] = value
		}
	}
	return own
}

func (f *workflowForm) read(viewer *views.Viewer) {
	req := &f.request
	*req = models.WorkflowRequest{Name: f.Text("name"), Contract: f.Text("contract"), Queued: f.Text("when") == views.WhenQueued, MaxCost: f.Credits("max_cost")}
	if !req.Queued {
		f.Require("latest_end")
		// The time at which it was asked stands for now, so that the request is the one that was priced.
		req.Window = models.Span{Start: cmp.Or(f.Time("earliest"), f.Time("asked"), viewer.Now), End: f.Time("latest_end")}
	}
	for _, row := range f.rows {
		values := fieldsOf(f.Values, row)
		if values.Get("application") == "" && strings.TrimSpace(values.Get("script")) != "" {
			values.Set("application", views.OwnScript)
		}
		if req.Queued {
			values.Set("when", views.WhenQueued)
		}
		after, afterAny := namesIn(values.Get("after")), namesIn(values.Get("after_any"))
		delete(values, "after")
		delete(values, "after_any")
		item := readRequest(form.New(values, viewer.Zone), viewer.Now)
		f.Values.Set(row+"datasets", values.Get("datasets")) // The boxes that were ticked, as one list.
		if item.request.Application != "" {
			item.request.Run.Script = item.Lines("script") // The service says that it cannot have both.
		}
		req.Items = append(req.Items, models.WorkflowItem{Name: item.request.Name, Runs: item.Int("runs"), After: after, AfterAny: afterAny})
		req.Requests, f.items = append(req.Requests, item.request), append(f.items, item)
		for _, fault := range item.Invalid {
			f.Invalid.Add(row+fault.Field, "%s", fault.Message)
		}
	}
}

func namesIn(text string) []string {
	names := strings.Split(text, ",")
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// rejected puts the service's messages at the form's fields.
func (f *workflowForm) rejected(err error) bool {
	invalid, ok := errors.AsType[models.Invalid](err)
	for _, fault := range invalid {
		field := cmp.Or(map[string]string{"community": "contract", "window": "latest_end"}[fault.Field], strings.TrimPrefix(fault.Field, "window."))
		var item int
		if n, _ := fmt.Sscanf(fault.Field, "bookings[%d].%s", &item, &field); n == 2 {
			field = f.rows[item] + cmp.Or(f.items[item].fields[field], field)
		}
		if f.Invalid.For(field) == "" {
			f.Invalid.Add(field, "%s", fault.Message)
		}
	}
	return ok || f.Rejected(err)
}
