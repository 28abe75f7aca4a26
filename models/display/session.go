package display

import "github.com/berth-portal/berth/models"

// SessionStatus is how a session is getting on, for one person.
type SessionStatus struct {
	// Ready is how many of the Workers can be used.
	Workers, Ready int
	Processes      []models.Process
	// Elastic and Unguarded are the application's. Connects says that it has instructions to connect.
	Elastic, Unguarded, Connects bool
	// Companions may connect too. Colleagues are those whom the person could add, if they own it.
	Companions, Colleagues []models.Person
	// Connect has the instructions, by name, while it is active and if the person MayConnect.
	MayConnect bool
	Connect    map[string]string
}
