package models

// Community is a research group.
type Community struct {
	ID          ID
	Name        string
	Description string
	// Contact tells someone outside the community how to join it.
	Contact string
	// Retired communities book nothing. Their members can still read what they did.
	Retired bool `gorm:"<-:false"`
}

// RefuseIfRetired is for whatever would begin something new in the community.
func (c *Community) RefuseIfRetired() error {
	if c.Retired {
		return Conflictf("%s has been retired; an operator can bring it back", c.Name)
	}
	return nil
}
