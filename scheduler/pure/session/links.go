package session

import (
	"slices"
	"strconv"

	"github.com/berth-portal/berth/models"
)

// Links gives those of the application that a portal can reach where the session runs.
func (s *Session) Links() []models.Link {
	if s.Portal == "" || s.IsIsolated() {
		return nil
	}
	return s.Recipe.Links
}

// PortOf gives the port that the master has published for a link, or zero.
func (s *Session) PortOf(link models.Link) int {
	port, err := strconv.ParseUint(s.published()[link.Port], 10, 16)
	if err != nil {
		return 0
	}
	return int(port)
}

// Head gives the slot in which the master runs. A session's code is its member's, so what that
// publishes can only choose among the hosts that it was launched on.
func (s *Session) Head() models.Slot {
	slots, node := s.units[0].slots, s.published()["node"]
	return slots[max(0, slices.IndexFunc(slots, func(slot models.Slot) bool { return s.Inventory.Host(slot.HostID).Name == node }))]
}

// linkEnvironment has the page that opens each link.
func (s *Session) linkEnvironment() map[string]string {
	environment := map[string]string{}
	for _, link := range s.Links() {
		environment[variable("BERTH_LINK_", link.Name)] = s.Portal + models.LinkPath(s.ID, link.Name)
	}
	return environment
}
