package federation

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
)

// siteEntryOf writes a site without its hosts and people. Checking the entry gives the site back.
func siteEntryOf(site *models.Site) siteEntry {
	s := &site.Settings
	entry := siteEntry{
		Spec: sites.SpecOf(site), Retired: check.TextOf(site.Retired), Driver: string(site.Driver),
		Slurm: slurmEntryOf(s.Slurm), Data: dataEntryOf(s.Data), cloudEntry: cloudEntryOf(site), policyEntry: policyEntryOf(s),
	}
	entry.Local.User, entry.Local.Worker = s.Local.User, s.Local.Worker
	if l := s.Libvirt; site.Driver == models.DriverLibvirt {
		entry.Libvirt = libvirtEntry{
			l.DomainType, l.Pool, l.Network, l.Bridge, check.TextOf(l.Outbound), l.ReadyText, l.ShutdownGrace.String(),
			check.TextOf(l.ShareData), check.TextOf(l.Floor), l.Discover,
		}
	}
	if o := s.OpenStack; site.Driver == models.DriverOpenStack {
		entry.OpenStack = openStackEntry{o.Cloud, o.CloudsFile, o.Network, o.SecurityGroup, o.Disk.String(), o.GPUAlias, o.FabricAlias}
	}
	return entry
}

func cloudEntryOf(site *models.Site) (entry cloudEntry) {
	if overcommit := site.Settings.Overcommit; overcommit != 0 {
		entry.Overcommit = fmt.Sprint(float64(overcommit) / 100)
	}
	if s, images := site.Settings.Images, &entry.Images; site.Driver.TakesImages() {
		images.Bandwidth, images.AtOnce, images.Cache, images.Disk = s.Bandwidth.String(), strconv.Itoa(s.AtOnce), s.Cache.String(), s.Disk.String()
		images.Ahead, images.Forecast, images.Relay = s.Ahead.String(), strconv.FormatBool(s.Forecast), s.Relay
	}
	if s, migration := site.Settings.Migration, &entry.Migration; site.Driver.Boots() {
		migration.Automatic, migration.Contention, migration.For = check.TextOf(s.Automatic), strconv.Itoa(s.Contention), s.For.String()
	}
	return entry
}

func policyEntryOf(s *models.SiteSettings) policyEntry {
	sessions := s.Sessions
	entry := policyEntry{
		Grace: s.Grace.String(), Applications: sessions.Applications, SetUp: sessions.SetUp, PrivateNetwork: check.TextOf(sessions.PrivateNetwork),
		LoginHost: sessions.LoginHost, ProxyCommand: sessions.ProxyCommand, LoginClaim: sessions.LoginClaim, Reaches: sessions.Reaches,
	}
	entry.Lending.Communities, entry.Lending.MaxHosts = s.Lending.Communities, check.TextOf(s.Lending.MaxHosts)
	entry.Lending.MaxLength, entry.Lending.Notice = check.TextOf(s.Lending.MaxLength), check.TextOf(s.Lending.Notice)
	if s.Headroom.Hosts != nil {
		entry.Headroom.Hosts, entry.Headroom.MaxLength = []string{hostlist.Compress(s.Headroom.Hosts)}, s.Headroom.MaxLength.String()
	}
	entry.Idle.After, entry.Idle.Warning = check.TextOf(s.Idle.After), check.TextOf(s.Idle.Warning)
	return entry
}

func dataEntryOf(s models.DataSettings) dataEntry {
	entry := dataEntry{CommandPrefix: s.CommandPrefix, Address: s.Address, Roots: s.Roots, Transfer: s.Transfer}
	if s.Transfer != nil {
		entry.cacheEntry = cacheEntry{s.Folder, s.Space.String(), s.ReadRate.String() + "/s", s.Ahead.String(), s.Keep.String()}
	}
	return entry
}

func slurmEntryOf(s models.SlurmSettings) slurmEntry {
	entry := slurmEntry{
		Conf: s.Conf, CommandPrefix: s.CommandPrefix, ReserveOnly: check.TextOf(s.ReserveOnly), Partitions: s.Partitions, Licences: s.Licences,
		PollEvery: check.TextOf(s.PollEvery), DryRun: check.TextOf(s.DryRun),
		CannotReserve: check.TextOf(s.CannotReserve), ClaimAhead: check.TextOf(s.ClaimAhead), ClaimWait: check.TextOf(s.ClaimWait),
		Email: s.Email, FollowAccounts: check.TextOf(s.FollowAccounts), SkipAccounts: s.SkipAccounts, ChargeOutsideJobs: check.TextOf(s.ChargeOutsideJobs),
		slurmJobsEntry: slurmJobsEntry{s.Jobs.Helper, s.Jobs.Accounts, s.Jobs.QOS, map[string]tierEntry{}},
	}
	for tier, t := range s.Jobs.Tiers {
		entry.Tiers[string(tier)] = tierEntry{t.Partition, t.QOS, strconv.Itoa(t.Nice)}
	}
	return entry
}

// hostEntriesOf makes one entry of all the hosts that are alike, in the order of the first of each.
func hostEntriesOf(hosts []models.Host) (entries []sites.HostsEntry) {
	indexOf := map[string]int{}
	for _, host := range hosts {
		entry := sites.HostsEntry{
			HostsSpec: sites.HostsSpecOf(host.Hardware), GPUAddresses: host.Settings.GPUAddresses, FabricAddress: host.Settings.FabricAddress,
			URI: strings.ReplaceAll(host.Settings.URI, "//"+host.Name, "//{host}"),
		}
		entry.URI, entry.GPUs = strings.ReplaceAll(entry.URI, "@"+host.Name, "@{host}"), check.TextOf(host.GPUs)
		if host.GPUModel != "" {
			entry.GPUs = strconv.Itoa(host.GPUs)
		}
		key := fmt.Sprintf("%q", entry)
		if entry.URI != "" && !strings.Contains(entry.URI, "{host}") {
			key += host.Name
		}
		if _, seen := indexOf[key]; !seen {
			indexOf[key], entries = len(entries), append(entries, entry)
		}
		entries[indexOf[key]].Names = append(entries[indexOf[key]].Names, host.Name)
	}
	for i := range entries {
		entries[i].Names = []string{hostlist.Compress(entries[i].Names)}
	}
	return entries
}
