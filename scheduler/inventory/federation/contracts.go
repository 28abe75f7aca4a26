package federation

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/accounts"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

const fromFileNote = "From the federation file."

// contractsOfFile is what checking one community's contracts needs to know of all the others.
type contractsOfFile struct {
	described map[string]bool
	taken     edit.TakenNames
}

// checkName is told the community that has a contract of the name, if one has.
func (all contractsOfFile) checkName(c check.Checker, name, owner string, community *models.Community) {
	c.Unique(all.described, name)
	all.taken.Use(c, name)
	if owner != "" && owner != community.Name {
		c.Fail("%s has a contract of this name: choose another", owner)
	}
	if owner == "" && community.Retired {
		c.Fail("%s", community.RefuseIfRetired())
	}
}

func (a *applier) contracts(ctx context.Context, list check.Checker, community *models.Community, specs []contractEntry, all contractsOfFile) error {
	defaultName := ""
	for i, spec := range specs {
		c := list.Item(i)
		stored, owner, err := a.ContractNamed(ctx, spec.Name)
		if err != nil {
			return err
		}
		v, err := a.mergeContract(ctx, c, spec.Spec, stored)
		if err != nil {
			return err
		}
		all.checkName(c.In("name"), v.Name, owner, community)
		a.mergeStanding(ctx, c, v.Name, spec.Standing, stored.Standing)
		isDefault := c.In("default").Flag(spec.Default)
		if isDefault {
			if defaultName != "" {
				c.In("default").Fail("%s is the default already: keep one for each community", defaultName)
			}
			defaultName = v.Name
		}
		setsDefault := isDefault
		if isDefault {
			setsDefault, err = a.mergeDefault(ctx, c, community.Name, v.Name)
		} else if !check.Blank(spec.Default) {
			setsDefault = a.mergeNotDefault(c, v.Name, stored.Default)
		}
		if err != nil {
			return err
		}
		a.later(func() error {
			contract, err := contracts.Impose(ctx, a.Edit, community, v)
			if err != nil || !setsDefault {
				return err
			}
			return contracts.PutDefault(ctx, a.Edit, contract, isDefault)
		})
		if frozen := c.In("frozen_images"); a.file.has(frozen.Path) {
			a.versionLocks = append(a.versionLocks, func() error { return a.putVersionLocks(ctx, frozen, v.Name, spec.FrozenImages) })
		}
	}
	return nil
}

// mergeContract gives the version that a contract, which may be the zero one, is to have.
func (a *applier) mergeContract(ctx context.Context, c check.Checker, spec contracts.Spec, stored *models.Contract) (models.ContractVersion, error) {
	names := contracts.KnownNames{Sites: a.siteNames, Pools: a.poolNames}
	m, hours := a.merger(c, "contract "+strings.TrimSpace(spec.Name)), stored.Hours
	if stored.ID != 0 && m.last == nil {
		versions, err := a.Tx.VersionsOf(ctx, stored.CommunityID, stored.Name, -1)
		if err != nil {
			return models.ContractVersion{}, err
		}
		if i := slices.IndexFunc(versions, isFromFile); i >= 0 {
			m.assume(valuesOf(contracts.SpecOf(versions[i].Terms)))
			hours = versions[i].Terms.Hours
		}
		m.assume(nil)
	}
	spec.Note, spec.Hours = fromFileNote, m.hoursAsStored(spec.Hours, hours)
	if stored.ID != 0 {
		// A file that is silent on this term leaves it as it was agreed.
		spec.Prices.CountMemory = check.OrElse(spec.Prices.CountMemory, strconv.FormatBool(stored.Prices.CountMemory))
	}
	// A renewal binds the dates and the budget that will be stored, which may not be the file's.
	unbound := *stored
	unbound.RenewalID, unbound.CarryOver, unbound.CarriedIn, unbound.CarriedOut = 0, models.CarryOver{}, 0, 0
	v := spec.Check(c, names, &unbound)
	if c.Failed() {
		return v, nil
	}
	merged := contracts.SpecOf(v.Terms)
	if stored.ID == 0 {
		m.adds(merged)
		return v, nil
	}
	m.merge(&merged, contracts.SpecOf(stored.Agreed()), func(c check.Checker) {
		merged.Name, merged.Note = v.Name, fromFileNote
		v = merged.Check(c, with(names, stored.Terms), stored)
	})
	v.Terms = a.unlessAlike(v.Terms, stored.Agreed())
	return v, nil
}

// isFromFile takes in the terms of a new account, which are those that an import writes.
func isFromFile(v models.ContractVersion) bool {
	return v.Outcome == models.Imposed && (v.Note == fromFileNote || v.Note == accounts.ContractNote)
}

// with adds the pools for which stored terms have a price, though they may have been removed since.
func with(names contracts.KnownNames, stored models.Terms) contracts.KnownNames {
	names.Pools = maps.Clone(names.Pools)
	for pool := range stored.Prices.PoolHour {
		names.Pools[pool] = true
	}
	return names
}

// unlessAlike gives the stored terms if all that the file leaves out is their prices for pools that have been removed.
func (a *applier) unlessAlike(given, stored models.Terms) models.Terms {
	if given.DifferencesFrom(withPools(stored, a.poolNames)) == nil {
		return stored
	}
	return given
}

func withPools(terms models.Terms, pools map[string]bool) models.Terms {
	terms.Prices.PoolHour = maps.Clone(terms.Prices.PoolHour)
	maps.DeleteFunc(terms.Prices.PoolHour, func(pool string, _ decimal.Decimal) bool { return !pools[pool] })
	return terms
}

const inForce = "in-force"

// mergeStanding leaves it alone unless the file speaks of it.
func (a *applier) mergeStanding(ctx context.Context, c check.Checker, contract, typed string, stored models.Standing) {
	if check.Blank(typed) {
		return
	}
	m := a.merger(c, "standing of contract "+contract)
	m.label = "contract " + contract
	m.assume(map[string]string{"standing": inForce})
	given, was := check.Choice(c.In("standing"), typed, inForce, string(models.Suspended), string(models.Ended)), cmp.Or(string(stored), inForce)
	switch {
	case !m.takes("standing", given, was) || given == was:
	case stored == models.Ended:
		a.keep("contract %s: ended, which is final", contract)
	default:
		a.lastWrites = append(a.lastWrites, func() error {
			return contracts.PutStanding(ctx, a.Edit, contract, models.Standing(strings.TrimPrefix(given, inForce)))
		})
	}
}

func defaultThing(contract string) string { return "choice of contract " + contract }

// mergeDefault reports whether the contract that the file marks as its community's default is to be made that.
func (a *applier) mergeDefault(ctx context.Context, c check.Checker, community, contract string) (bool, error) {
	a.record.drop(defaultThing(contract))
	m := a.merger(c, "default contract of "+community)
	m.label = "community " + community
	line, err := a.defaultLine(ctx, community)
	if err != nil || len(line) == 0 {
		m.given["default"] = contract
		return true, err
	}
	current := line[0]
	if m.last == nil && a.history(defaultThing(current)).since == "" {
		m.assume(map[string]string{"default": current})
	} else if m.last == nil && a.history(defaultThing(contract)).filed != "" {
		m.assume(map[string]string{"default": contract})
	}
	m.assume(nil)
	// A renewal that has taken over the default counts as a change neither by the file nor by a page.
	if slices.Contains(line, contract) {
		current = contract
	} else if last := m.last.Given["default"]; slices.Contains(line, last) {
		current = last
	}
	return m.takes("default", contract, current), nil
}

// defaultLine names a community's default contract, if it has one, and then those that it has taken over from.
func (a *applier) defaultLine(ctx context.Context, name string) (line []string, err error) {
	community, err := a.StoredCommunity(ctx, name)
	if community == nil {
		return nil, err
	}
	contracts, err := a.Tx.ContractsOf(ctx, community.ID)
	i := slices.IndexFunc(contracts, func(c models.Contract) bool { return c.Default })
	for i >= 0 {
		renewal := contracts[i]
		line = append(line, renewal.Name)
		i = slices.IndexFunc(contracts, func(c models.Contract) bool { return c.RenewalID == renewal.ID && c.HandedOver != 0 })
	}
	return line, err
}

// mergeNotDefault reports whether a contract with "default: false" is to stop being the default.
func (a *applier) mergeNotDefault(c check.Checker, contract string, isDefault bool) bool {
	m := a.merger(c, defaultThing(contract))
	m.label = "contract " + contract
	if !isDefault {
		return m.takes("default", "false", "false")
	}
	if m.last == nil && a.history(m.thing).since != "" {
		m.assume(map[string]string{"default": "false"})
	} else if m.last == nil || m.last.Dropped {
		m.last = &models.AppliedEntry{Given: map[string]string{"default": "true"}}
	}
	return m.takes("default", "false", "true")
}
