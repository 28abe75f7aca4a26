package wire

import (
	"github.com/berth-portal/berth/models"
)

// Me is the caller.
type Me struct {
	Name     string `json:"name"`
	Email    string `json:"email"`
	TimeZone string `json:"time_zone" doc:"Empty until you choose one."`
	Roles    []Role `json:"roles"     nullable:"false"`
	FeedURL  string `json:"feed_url,omitempty" doc:"Your bookings as iCalendar. Whoever has this address can read them. A token that is read-only or kept to a community gets none."`
	ReadOnly bool   `json:"read_only" doc:"Whether this token is."`
	Unit     string `json:"unit" doc:"What the federation calls its credits, such as EUR."`
}

// Role is one of the caller's roles.
type Role struct {
	Role      string `json:"role" enum:"member,admin,site-operator,operator"`
	Community string `json:"community,omitempty"`
	Site      string `json:"site,omitempty"`
	Source    string `json:"source" enum:"file,invitation,claim"`
}

// RoleOf gives the role that a grant gives.
func RoleOf(g *models.NamedGrant) Role {
	return Role{string(g.Role), g.Community, g.Site, string(g.Source)}
}
