package wire

import (
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
)

// Community is a research group.
type Community struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Contact     string `json:"contact" doc:"How to join it."`
}

// CommunityOf gives one.
func CommunityOf(c *models.Community) Community { return Community{c.Name, c.Description, c.Contact} }

// Membership is what an admin decides about a member.
type Membership struct {
	Role models.Role `json:"role" enum:"member,admin"`
}

// Member is someone with a role in a community.
type Member struct {
	Email string `json:"email" doc:"A number stands for someone with no verified address."`
	Name  string `json:"name"`
	Membership
	Ends      *time.Time `json:"ends" doc:"Null if the membership does not."`
	Sources   []string   `json:"sources" nullable:"false" doc:"Where their roles come from: file, invitation, claim or cluster. Only an invitation is changed here."`
	SignedIn  bool       `json:"signed_in" doc:"Whether they ever have."`
	Suspended bool       `json:"suspended"`
}

// MemberOf gives one.
func MemberOf(m *models.Member) Member {
	member := Member{Email: addressOf(&m.Person), Name: m.Name, Membership: Membership{m.Role()}, SignedIn: !m.Placeholder(), Suspended: m.Suspended}
	for _, g := range m.Grants {
		member.Sources, member.Ends = append(member.Sources, string(g.Source)), Instant(g.Ends)
	}
	member.Sources = slices.Compact(slices.Sorted(slices.Values(member.Sources)))
	return member
}

// Version leaves out what the member changes themselves.
func (m Member) Version() any { return []any{m.Email, m.Role, m.Ends} }

// Decision answers for a booking that waits for approval.
type Decision struct {
	Approve bool   `json:"approve"`
	Reason  string `json:"reason,omitempty" doc:"For a refusal. Its owner is told."`
}
