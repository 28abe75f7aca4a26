package models

import "slices"

// Link is a web application in a session, which the portal opens for those who may connect.
type Link struct {
	Name string `json:"name"`
	// Port is the key under which the master publishes it. Path is where a browser is sent.
	Port string `json:"port"`
	Path string `json:"path,omitempty"`
	// OnlyShows says that nothing can be run through it.
	OnlyShows bool `json:"-"`
}

// IsPersonal reports whether the application has a link, such as a notebook, that is a shell as its owner.
func (r *Recipe) IsPersonal() bool {
	return slices.ContainsFunc(r.Links, func(l Link) bool { return !l.OnlyShows })
}

// LinkPath is the portal's page that opens one of a booking's links.
func LinkPath(booking ID, name string) string {
	return "/bookings/" + booking.String() + "/open/" + name
}

// Admission is what decides whether one person may connect to a session.
type Admission struct {
	UID                  string
	State                State
	OwnerID, CommunityID ID
	// Companion says that its owner has let the person in.
	Companion bool
}

// Admits reports whether that person, with their present roles, may connect.
func (a Admission) Admits(actor Actor) bool {
	return actor.BelongsTo(a.CommunityID) && (actor.ID == a.OwnerID || a.Companion)
}

// JupyterProgram is what a site needs to run notebooks.
const JupyterProgram = "jupyter-lab"

// Lacks gives a program that an application needs and a cluster was seen not to have, or "".
// An operator who lists the application is believed, since its nodes may have what its login host does not.
func (s *Site) Lacks(application string, recipe *Recipe) string {
	if s.Rules == nil || slices.Contains(s.Settings.Sessions.Applications, application) {
		return ""
	}
	if i := slices.IndexFunc(recipe.Needs, func(program string) bool { return slices.Contains(s.Rules.Lacks, program) }); i >= 0 {
		return recipe.Needs[i]
	}
	return ""
}
