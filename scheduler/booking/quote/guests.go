package quote

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// deniedToGuests says what a part asks for that a cloud's hosts may have, but its machines would not get, and which field asks.
func deniedToGuests(inv *models.Inventory, part models.Part, site *models.Site) (field, why string) {
	switch {
	case !site.Driver.Boots():
	case reads(part) && !site.Settings.Libvirt.ShareData:
		return "datasets", fmt.Sprintf("the machines of %s cannot mount datasets; choose another site", site.Name)
	case part.Fabric == "":
	case !passesFabric(inv, site, part.Fabric):
		return "fabric", fmt.Sprintf("%s has no %.80s card to give its machines; choose another site, or leave the fabric out", site.Name, part.Fabric)
	case part.WholeHosts() == 0:
		return "fabric", fmt.Sprintf("at %s a host's fabric card goes to one machine; book whole hosts, or instances that are alone on theirs", site.Name)
	}
	return "", ""
}

// passesFabric asks it of all the hosts that have the fabric, since those of a class stand in for each other.
func passesFabric(inv *models.Inventory, site *models.Site, fabric string) bool {
	if site.Driver == models.DriverOpenStack {
		return site.Settings.OpenStack.FabricAlias != ""
	}
	return !slices.ContainsFunc(inv.Hosts(inv.HostsAt(site.ID)), func(h models.Host) bool {
		return strings.EqualFold(h.Fabric, fabric) && h.Settings.FabricAddress == ""
	})
}
