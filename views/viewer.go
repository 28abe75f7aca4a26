// Package views has the layout, the components and the pages, as templ
// templates. It knows only models: nothing of HTTP, services or the store.
package views

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
)

// Viewer is what every page needs to know about the request that it answers.
type Viewer struct {
	// Unit, if set, gives what the federation calls its credits. It is asked late, once the page has read the calendar.
	Unit func() string
	// Secure says that the portal is reached by https.
	Secure bool
	Actor  models.Actor
	// Zone is the one in which times are shown and read.
	Zone *time.Location
	// ZoneAssumed marks a page to be loaded again if the browser turns out to be in another zone.
	ZoneAssumed bool
	Now         models.Time
	// Path marks the current section in the navigation.
	Path string
	// Query has what is asked of the page's list.
	Query url.Values
	// Flash says what the previous request did.
	Flash string
	// Stale says that the request did nothing, because its form was out of date.
	Stale bool
	// AssetBase starts the address of each static file.
	AssetBase string
	// Libraries reports whether the calendar grid and htmx were built in.
	Libraries bool
	Demo      bool
	// Unseen counts their new notices. Only a whole page asks.
	Unseen func() int
	// SettingUp marks an operator of a portal in which nothing has been booked.
	SettingUp bool
}

type viewerKey struct{}

// WithViewer gives a context in which pages render for that viewer.
func WithViewer(ctx context.Context, viewer Viewer) context.Context {
	return context.WithValue(ctx, viewerKey{}, &viewer)
}

// ViewerOf gives the context's viewer, or a stranger in UTC.
func ViewerOf(ctx context.Context) *Viewer {
	if viewer, ok := ctx.Value(viewerKey{}).(*Viewer); ok {
		return viewer
	}
	return &Viewer{Zone: time.UTC}
}

func asset(ctx context.Context, name string) string { return ViewerOf(ctx).AssetBase + name }

func (v *Viewer) isAt(section string) bool {
	return v.Path == section || strings.HasPrefix(v.Path, section+"/")
}

func (v *Viewer) unseen() int {
	if v.Unseen == nil {
		return 0
	}
	return v.Unseen()
}
