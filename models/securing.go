package models

import (
	"fmt"
	"slices"
	"strings"
)

// Securing is how far one site that reserves has got with a booking, or would with an offer. Any other site has one only while it is paused.
type Securing struct {
	Site *Site
	// Reservations are those that serve the booking as it now is. Secured says that they are all that it needs there.
	Reservations []Reservation
	Secured      bool
	// At is when it is due to be secured or claimed, or zero if that is now.
	At Time
	// Unapproved says that it must be approved first, and Troubled that the site's last pass fell short.
	Unapproved, Troubled bool
	// AsJob says that it is an ordinary job there, for which nothing is reserved. Placeholders are its jobs so far.
	AsJob        bool
	Placeholders []Placeholder
	// GPUsUnreserved says that the site can reserve the cores of its instances, and not their GPUs.
	GPUsUnreserved bool
	// LeftOut are the members who cannot use its reservations. They are filled in only for one booking at a time.
	LeftOut []LeftOut
}

// LeftOut is a member who cannot use a reservation.
type LeftOut struct {
	Person
	Why string
}

// NotGuaranteed reports whether the site's other users could take some of what was booked.
func (s Securing) NotGuaranteed() bool { return s.Claims() || s.GPUsUnreserved }

func (s *Securing) noteGPUs(seating []Seating) {
	s.GPUsUnreserved = !s.Claims() && s.Site.Rules != nil && !s.Site.Rules.ReservesGPUs && slices.ContainsFunc(seating, func(seated Seating) bool {
		return seated.Part.Site == s.Site.Name && seated.Part.GPUs > 0 && seated.Part.WholeHosts() == 0
	})
}

// Text says all that in a sentence, with any time written by a function.
func (s Securing) Text(when func(Time) string) string {
	if !s.GPUsUnreserved {
		return s.stateText(when)
	}
	return s.stateText(when) + " Its GPUs are not guaranteed: this Slurm reserves them only with whole hosts, so another's job could take them first. Book whole hosts to be sure."
}

func (s Securing) stateText(when func(Time) string) string {
	name := s.Site.Name
	switch halt := s.Site.Halt(); {
	case !s.Site.Driver.MakesReservations():
		return fmt.Sprintf("%s, and nothing starts or stops there until that ends.", halt)
	case s.AsJob:
		return s.jobText()
	case s.Claims():
		return s.claimText(when)
	case s.Secured:
		var names []string
		for _, r := range s.Reservations {
			names = append(names, r.Name)
		}
		text := fmt.Sprintf("Secured at %s as %s.", name, strings.Join(names, ", "))
		if halt != nil {
			text += fmt.Sprintf(" While %s, no change reaches it.", halt)
		}
		return text
	case halt != nil:
		return fmt.Sprintf("Not secured: %s, and nothing is reserved there until that ends.", halt)
	case s.At != 0:
		return fmt.Sprintf("Berth will reserve this at %s on %s, before any other job could run into it.", name, when(s.At))
	case s.Unapproved:
		return fmt.Sprintf("Berth will reserve this at %s once it is approved.", name)
	case s.Troubled:
		return fmt.Sprintf("Not secured yet: Berth has trouble with %s, and keeps trying.", name)
	}
	return fmt.Sprintf("Berth will reserve this at %s right away.", name)
}

// Claims reports whether the nodes are claimed with jobs, so that nothing is guaranteed.
func (s Securing) Claims() bool { return s.Site.Claims() && !s.AsJob }

func (s Securing) claimText(when func(Time) string) string {
	text := fmt.Sprintf("Not guaranteed: %s cannot reserve, so its own users may take the nodes first. ", s.Site.Name)
	switch halt := s.Site.Halt(); {
	case s.Secured:
		var jobs []string
		for _, p := range s.Placeholders {
			jobs = append(jobs, p.Job)
		}
		return fmt.Sprintf("Claimed at %s, as job %s. The site cannot reserve, so it is still not guaranteed.", s.Site.Name, strings.Join(jobs, " and "))
	case s.At != 0:
		text += fmt.Sprintf("Berth tries to claim them on %s, and queues the booking again if it has none by the start.", when(s.At))
		if halt != nil {
			text += fmt.Sprintf(" While %s, it claims nothing.", halt)
		}
		return text
	case halt != nil:
		return text + fmt.Sprintf("While %s, Berth claims nothing.", halt)
	case s.Unapproved:
		return text + "Berth tries to claim them once it is approved."
	}
	return text + "Berth tries to claim them at once, and queues the booking again if it has none by the start."
}

func (s Securing) jobText() string {
	text := fmt.Sprintf("An ordinary job at %s: Slurm decides where and when, and nothing is reserved.", s.Site.Name)
	if len(s.Placeholders) > 0 && s.Placeholders[0].Job != "" {
		text += " It is job " + s.Placeholders[0].Job + "."
	}
	if halt := s.Site.Halt(); halt != nil {
		text += fmt.Sprintf(" While %s, nothing is submitted, started or cancelled.", halt)
	}
	return text
}

// Clusters are what was last learned of the sites that reserve.
type Clusters map[ID]Cluster

// AnySecuring reports whether any site has a Securing to tell of.
func (inv *Inventory) AnySecuring() bool {
	return slices.ContainsFunc(inv.Sites, func(s Site) bool { return s.Driver.MakesReservations() || s.IsPaused() })
}

// awaiting gives an entry for each site that has to secure some of the hosts or pools, none of them secured yet.
func (c Clusters) awaiting(inv *Inventory, hostsAt []ID, pools map[string]int, start, now Time, approvals []Approval) (all []Securing) {
	for i := range inv.Sites {
		site, cluster := &inv.Sites[i], c[inv.Sites[i].ID]
		licensed := func(p Pool) bool {
			return p.SiteID == site.ID && pools[p.Name] > 0 && cluster.Licences[site.Settings.Slurm.LicenceFor(&p)] > 0
		}
		if !site.Driver.MakesReservations() && site.IsPaused() && slices.Contains(hostsAt, site.ID) {
			all = append(all, Securing{Site: site})
		}
		if !site.Driver.MakesReservations() || !slices.Contains(hostsAt, site.ID) && (site.Claims() || !slices.ContainsFunc(inv.Pools, licensed)) {
			continue
		}
		s := Securing{Site: site, Troubled: cluster.Problem != "", Unapproved: slices.ContainsFunc(approvals, func(a Approval) bool { return a.GivenBy == "" })}
		if at := start.Add(-site.Boot() - cluster.Lead); cluster.Lead > 0 && at > now && !site.Claims() {
			s.At = at
		}
		all = append(all, s)
	}
	return all
}

// OfOffer says when an offer would be secured.
func (c Clusters) OfOffer(inv *Inventory, o *Offer, now Time) []Securing {
	var sites []ID
	for _, seating := range o.Seating {
		if site := inv.SiteNamed(seating.Part.Site); site != nil {
			sites = append(sites, site.ID)
		}
	}
	if o.Request.Queued && len(sites) == 1 && inv.Site(sites[0]).Driver.HasOwnQueue() && o.Request.WhyNotOneJob(inv, inv.Site(sites[0])) == "" {
		return []Securing{{Site: inv.Site(sites[0]), AsJob: true}}
	}
	all := c.awaiting(inv, sites, o.Request.Pools, o.Start, now, o.Approvals)
	for i := range all {
		all[i].noteGPUs(o.Seating)
	}
	return all
}

// OfBooking says whether a booking is secured, given the reservations that are stored for it.
func (c Clusters) OfBooking(inv *Inventory, b *Booking, stored []Reservation, now Time) []Securing {
	if b.State.Final() || b.State == Ending || b.Inside != 0 {
		return nil
	}
	if b.IsJob() {
		return []Securing{{Site: inv.Site(b.Queue.SiteID), AsJob: true, Placeholders: b.Placeholders()}}
	}
	var sites []ID
	for part := range b.Parts {
		sites = append(sites, b.SiteOf(part))
	}
	all := c.awaiting(inv, sites, b.Pools, b.Start, now, b.Approvals)
	for i := range all {
		s := &all[i]
		if s.Claims() {
			s.noteClaims(b, now)
			continue
		}
		s.noteGPUs(b.Seating)
		s.Reservations = slices.DeleteFunc(slices.Clone(stored), func(r Reservation) bool {
			return r.SiteID != s.Site.ID || r.Start > max(b.Start, now) && !r.PutOff || r.End <= max(b.Start, now)
		})
		lacking := func(slot Slot) bool {
			return sites[slot.Part] == s.Site.ID && !slices.ContainsFunc(s.Reservations, func(r Reservation) bool { return r.Covers(slot) })
		}
		tooShort := func(r Reservation) bool { return r.End < b.End }
		s.Secured = len(s.Reservations) > 0 && !slices.ContainsFunc(s.Reservations, tooShort) && !slices.ContainsFunc(b.Slots(), lacking)
	}
	return all
}

func (s *Securing) noteClaims(b *Booking, now Time) {
	s.Secured = true
	next := Forever
	for part := range b.Parts {
		switch p := b.PlaceholderOf(part); {
		case b.SiteOf(part) != s.Site.ID:
		case p.Taken():
			s.Placeholders = append(s.Placeholders, *p)
		case p == nil && b.Claiming != nil && part < len(b.Claiming.Next):
			s.Secured, next = false, min(next, b.Claiming.Next[part])
		default:
			s.Secured, next = false, now
		}
	}
	if !s.Secured && next > now {
		s.At = next
	}
}

// ReservationOf names a part's first reservation, if its site has secured one.
func (b *Booking) ReservationOf(part int) string {
	for _, s := range b.Securing {
		for _, r := range s.Reservations {
			if len(r.Slots) > 0 && r.Slots[0].Part == part {
				return r.Name
			}
		}
	}
	return ""
}

// Sbatch gives the line that submits a job to one of the booking's reservations, for all the time that is left of it.
// Its words are Berth's own, or names from the site's administrator.
func (s Securing) Sbatch(r Reservation, contract *Contract, now Time) string {
	words := []string{"sbatch", "--reservation=" + r.Name}
	add := func(option, value string) {
		if value != "" {
			words = append(words, "--"+option+"="+value)
		}
	}
	add("partition", r.Partition)
	add("account", s.Site.Settings.Slurm.Jobs.AccountOf(contract))
	words = append(words, r.Options...)
	add("licenses", LicenceList(r.Licences))
	// A job that would outlast its reservation may never start, so a minute is left in which to submit it.
	limit := r.End - max(r.Start, now) - Time(Minute)
	if r.MaxTime > 0 {
		limit = min(limit, Time(r.MaxTime))
	}
	add("time", fmt.Sprint(max(1, int64(limit)/int64(Minute))))
	return strings.Join(append(words, "job.sh"), " ")
}

// Handout gives the line with which members submit to a block that takes their own jobs. Its reservations attract
// those, so the line names none, and serves for all of a series.
func (s Securing) Handout(block *Booking) string {
	r, one := s.Reservations[0], block.Each.Instance()
	words := []string{"sbatch"}
	if r.Partition != "" {
		words = append(words, "--partition="+r.Partition)
	}
	if account := s.Site.Settings.Slurm.Jobs.AccountOf(&block.Contract); account != "" {
		words = append(words, "--account="+account)
	}
	words = append(append(words, r.Options...), fmt.Sprintf("--cpus-per-task=%d", one.Cores))
	// A job is drawn in only if it would end in time.
	limit := max(Minute, min(15*Minute, block.Length()/2))
	return fmt.Sprintf("%s --time=%d job.sh", strings.Join(words, " "), int64(limit/Minute))
}
