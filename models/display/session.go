package display

import "github.com/berth-portal/berth/models"

// SessionStatus is how a session is getting on, for one person.
type SessionStatus struct {
	// Ready is how many of the Workers can be used.
	Workers, Ready int
	Processes      []models.Process
	// Elastic and Unguarded are the application's. Connects says that it has links, or instructions to connect.
	Elastic, Unguarded, Connects bool
	// Personal says that whoever connects has a shell as its owner.
	Personal bool
	// Links can be opened now, and Coming once it is ready. Only those who MayConnect are told.
	Links, Coming []string
	// Companions may connect too. Colleagues are those whom the person could add, if they own it.
	Companions, Colleagues []models.Person
	// Connect has the instructions, by name, while it is active and if the person MayConnect.
	MayConnect bool
	Connect    map[string]string
}
