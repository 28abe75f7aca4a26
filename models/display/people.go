package display

import "github.com/berth-portal/berth/models"

// DemoAccount is someone whom the demo's provider signs in with one click.
type DemoAccount struct {
	Subject string
	Email   string
	// Role is the account's name, such as "Community admin".
	Role        string
	Description string
	Groups      []string
}

// CommunityDetail is a community with its members and its contracts.
type CommunityDetail struct {
	models.Community
	Members   []models.Member
	Contracts []models.Contract
}
