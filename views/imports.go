package views

import (
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// What follows the address of a site's hosts, or of a community's members.
const (
	Export        = "/export"
	StartImport   = "/import"
	ConfirmImport = "/confirm"
)

// maxImportLines bounds a table of faults or changes.
const maxImportLines = 10_000

// Import describes the page on which some hosts or members are imported.
type Import struct {
	// Noun is "host" or "member", and Of names their site or community.
	Noun, Of   string
	path, Back string
	sentence   string
	columns    [][2]string
	limit      models.Bytes
}

func (v Import) title() string { return "Import " + v.Noun + "s to " + v.Of }

// HostsImport is for a site's hosts.
func HostsImport(site string, limit models.Bytes) Import {
	return Import{
		Noun: "host", Of: site, path: SitePath(site) + "/hosts", Back: SitePath(site), limit: limit,
		sentence: "Hosts are added or updated by name. None is removed, and nothing changes until you confirm.",
		columns: [][2]string{
			{"name", "Needed. One host, or a range such as n[01-08]"},
			{"cores", "Needed"},
			{"memory", "Needed, with its unit: 128GiB. Or put the unit in the heading: Memory (GiB)"},
			{"gpus, gpu_model, cpu_model", "Such as 4, A100 and EPYC 9354"},
			{"speed", "Where an ordinary core has 1"},
			{"network, fabric, subnet", "Such as 25Gb/s, infiniband and rack-4"},
			{"numa_nodes, labels", "Labels have spaces between them"},
		},
	}
}

// MembersImport is for a community's members, whose columns depend on the pools that there are.
func MembersImport(community string, columns []string, limit models.Bytes) Import {
	v := Import{
		Noun: "member", Of: community, path: CommunityPath(community) + "/members", Back: CommunityPath(community), limit: limit,
		sentence: "Members are invited or updated by address, with their own limits. Nobody is removed, and nothing changes until you confirm.",
		columns: [][2]string{
			{"email", "Needed. The address that they sign in with"},
			{"role", "member or admin"},
			{"ends", "When the membership ends, such as 2027-09-30, in your time zone"},
			{"cores, gpus, open", "The most at once; open counts bookings. An empty limit is the community's default"},
			{"credits, core_hours, period", "The most in each day, week, month (the default), quarter or year"},
			{"longest, ahead", "Lengths, such as 12h or 30 days"},
			{"approve_above_credits, approve_above_core_hours, approve_within", "When a booking needs an admin's approval"},
			{"expires", "When these limits give way to the default"},
		},
	}
	if pools := slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return !strings.HasPrefix(column, PoolField("")) }); len(pools) > 0 {
		v.columns = append(v.columns, [2]string{strings.Join(pools, ", "), "The most of that pool at once"})
	}
	return v
}

// TraineesImport is for those who are trained on an instrument.
func TraineesImport(pool string, limit models.Bytes) Import {
	return Import{
		Noun: "trainee", Of: pool, path: PoolPath(pool) + "/trained", Back: PoolPath(pool) + "/trained", limit: limit,
		sentence: "People are recorded as trained by address. Nobody is removed, and nothing changes until you confirm.",
		columns: [][2]string{
			{"email", "Needed. The address that they sign in with"},
			{"until", "The last day, such as 2027-09-30. Empty means that it does not run out"},
		},
	}
}
