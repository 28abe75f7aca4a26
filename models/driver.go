package models

// Driver names the code that carries out Berth's decisions at a site.
type Driver string

// The drivers.
const (
	// DriverManual does nothing at the site: the calendar is the agreement.
	DriverManual Driver = "manual"
	// DriverLocal runs an application as processes beside a worker.
	DriverLocal Driver = "local"
	// DriverSlurm reserves nodes, and submits jobs for members.
	DriverSlurm Driver = "slurm"
	// DriverLibvirt and DriverOpenStack boot a machine for each instance or host.
	DriverLibvirt   Driver = "libvirt"
	DriverOpenStack Driver = "openstack"
)

// capabilities are all that the services may assume of a driver. The method of each name says what it means.
type capabilities struct {
	runsApplications, runsMembersCode, canPause, canSurvey bool
	keepsFiles                                             bool
	takesImages, boots                                     bool
	makesReservations, hasOwnQueue, needsLogin             bool
}

func (d Driver) capabilities() capabilities {
	switch d {
	case DriverLocal:
		return capabilities{runsApplications: true, canPause: true, takesImages: true, keepsFiles: true}
	case DriverSlurm:
		return capabilities{
			runsApplications: true, runsMembersCode: true, canPause: true, canSurvey: true,
			makesReservations: true, hasOwnQueue: true, needsLogin: true, keepsFiles: true,
		}
	case DriverLibvirt, DriverOpenStack:
		return capabilities{
			runsApplications: true, runsMembersCode: true, canPause: true, canSurvey: true,
			takesImages: true, boots: true,
		}
	}
	return capabilities{}
}

// RunsApplications reports whether the driver can run a session.
func (d Driver) RunsApplications() bool { return d.capabilities().runsApplications }

// RunsMembersCode reports whether a member's own code would run as that member, or inside a guest.
func (d Driver) RunsMembersCode() bool { return d.capabilities().runsMembersCode }

// CanPause reports whether the driver changes anything at its sites, which a pause would stop.
func (d Driver) CanPause() bool { return d.capabilities().canPause }

// CanSurvey reports whether the driver can tell how its hosts are, and list what Berth has made there.
func (d Driver) CanSurvey() bool { return d.capabilities().canSurvey }

// TakesImages reports whether images can be sent to the driver's hosts.
func (d Driver) TakesImages() bool { return d.capabilities().takesImages }

// Boots reports whether the driver makes machines, for which a part needs an image.
func (d Driver) Boots() bool { return d.capabilities().boots }

// MakesReservations reports whether a part must be secured at the site before it can start.
func (d Driver) MakesReservations() bool { return d.capabilities().makesReservations }

// HasOwnQueue reports whether the site has a batch system, which orders jobs and chooses their hosts itself.
func (d Driver) HasOwnQueue() bool { return d.capabilities().hasOwnQueue }

// NeedsLogin reports whether a member needs an account of their own at the site to use it.
func (d Driver) NeedsLogin() bool { return d.capabilities().needsLogin }

// KeepsFiles reports whether a run's files and its whole log stay at the site, where the portal can reach them.
func (d Driver) KeepsFiles() bool { return d.capabilities().keepsFiles }
