package models

import (
	"maps"
	"slices"
)

// Noun is a kind of thing that can be renamed and retired.
type Noun string

// The nouns.
const (
	SiteNoun      Noun = "site"
	PoolNoun      Noun = "pool"
	CommunityNoun Noun = "community"
	ContractNoun  Noun = "contract"
)

// Nouns lists them.
func Nouns() []Noun { return []Noun{SiteNoun, PoolNoun, CommunityNoun, ContractNoun} }

// Renaming is one change of a name. Its methods carry it into each kind of value that refers to things by name.
type Renaming struct {
	Noun Noun
	From string `gorm:"column:former_name"`
	To   string `gorm:"column:present_name"`
}

// Name changes one that is of some noun's, if it is the one.
func (r Renaming) Name(of Noun, name *string) {
	if of == r.Noun && *name == r.From {
		*name = r.To
	}
}

// Names does the same for a list, and keeps one that was sorted so.
func (r Renaming) Names(of Noun, names []string) {
	wasSorted := slices.IsSorted(names)
	for i := range names {
		r.Name(of, &names[i])
	}
	if wasSorted {
		slices.Sort(names)
	}
}

// RenameKey does the same for the keys of a map.
func RenameKey[V any](r Renaming, of Noun, byName map[string]V) {
	if value, has := byName[r.From]; has && of == r.Noun {
		delete(byName, r.From)
		byName[r.To] = value
	}
}

// InSettings carries it into a site's.
func (r Renaming) InSettings(s *SiteSettings) {
	r.Names(SiteNoun, s.Sessions.Reaches)
	r.Names(CommunityNoun, s.Lending.Communities)
	r.Names(ContractNoun, s.Slurm.AddedContracts)
	RenameKey(r, PoolNoun, s.Slurm.Licences)
	RenameKey(r, ContractNoun, s.Slurm.Jobs.Accounts)
	RenameKey(r, ContractNoun, s.Slurm.Jobs.QOS)
}

// InPoolRules carries it into a pool's.
func (r Renaming) InPoolRules(rules *PoolRules) {
	r.Names(SiteNoun, rules.ValidSites)
	RenameKey(r, CommunityNoun, rules.Entitled)
}

// InPrices carries it into a contract's or a booking's.
func (r Renaming) InPrices(p *Prices) { RenameKey(r, PoolNoun, p.PoolHour) }

// InDataRules carries it into a dataset's or a contract's.
func (r Renaming) InDataRules(rules *DataRules) { r.Names(SiteNoun, rules.ForbiddenSites) }

// InTerms carries it into a version's or a template's.
func (r Renaming) InTerms(t *Terms) {
	r.Names(SiteNoun, t.Sites)
	r.InPrices(&t.Prices)
	r.InDataRules(&t.Data)
}

// InParts carries it into a booking's or a request's.
func (r Renaming) InParts(parts *[]Part) {
	for i := range *parts {
		r.Name(SiteNoun, &(*parts)[i].Site)
	}
}

// InRequest carries it into one that waits.
func (r Renaming) InRequest(req *Request) {
	r.Name(CommunityNoun, &req.Community)
	r.Name(ContractNoun, &req.Contract)
	r.InParts(&req.Parts)
	RenameKey(r, PoolNoun, req.Pools)
}

// InItems carries it into the lines of a price.
func (r Renaming) InItems(items *[]CostItem) {
	for i := range *items {
		if item := &(*items)[i]; item.PoolID != 0 {
			r.Name(PoolNoun, &item.What)
		}
	}
}

// InLosses carries it into a delivery's or a verdict's.
func (r Renaming) InLosses(losses *[]Loss) {
	for _, loss := range *losses {
		r.Names(PoolNoun, loss.Pools)
	}
}

// InInputs carries it into a hold's.
func (r Renaming) InInputs(inputs *[]Input) {
	for i := range *inputs {
		r.Name(SiteNoun, &(*inputs)[i].Source)
	}
}

// InReplicas carries it into a dataset's, which stay in order of site.
func (r Renaming) InReplicas(replicas *[]Replica) {
	bySite := map[string]Replica{}
	for _, replica := range *replicas {
		bySite[replica.Site] = replica
	}
	RenameKey(r, SiteNoun, bySite)
	for i, site := range slices.Sorted(maps.Keys(bySite)) {
		(*replicas)[i] = bySite[site]
		(*replicas)[i].Site = site
	}
}
