package models

// Limits of joining a community.
const (
	MaxJoinLinks   = 20
	MaxJoinLinkUse = 5000
	MaxJoinLinkAge = 366 * Day
	// MaxJoinRequests bounds those that one person has open, and MaxJoinMessage the characters of each.
	MaxJoinRequests = 10
	MaxJoinMessage  = 500
)

// JoinLink makes whoever signs in through it a member.
type JoinLink struct {
	ID          ID
	CommunityID ID
	Secret      string
	Digest      string
	Expires     Time
	// Most is how many may join through it, and Used how many have.
	Most, Used int
	MadeBy     string
	MadeAt     Time
}

// Path is its address on the portal.
func (l JoinLink) Path() string { return "/join/" + l.Secret }

// JoinRequest is a newcomer's wish to be a member. One that was declined is kept, as is one for each member who was removed,
// so that the admins are not asked again at once, and no link from before lets them in.
type JoinRequest struct {
	CommunityID ID `gorm:"primaryKey;autoIncrement:false"`
	PersonID    ID `gorm:"primaryKey;autoIncrement:false"`
	Message     string
	AskedAt     Time
	Declined    bool
	Person      Person `gorm:"-"`
}
