package inventory

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
)

// ContractSpec is a contract as people type it.
type ContractSpec struct {
	Name string `yaml:"name"`
	// Default may be left out, to leave the choice as it is.
	Default string `yaml:"default"`
	// Start and End are the first and the last day, in UTC, or exact times.
	Start string `yaml:"start"`
	End   string `yaml:"end"`
	TermsSpec
	// Note says why, to whoever reads the contract's versions.
	Note string
}

// check reads the spec as the next version of a contract, which may be the zero one.
func (spec ContractSpec) check(c checker, names catalogue, stored *models.Contract) models.ContractVersion {
	v := models.ContractVersion{
		Name:  c.in("name").name(spec.Name),
		Terms: spec.TermsSpec.check(c, names),
		Note:  c.in("note").text(spec.Note, maxDescriptionLength),
	}
	period := &v.Terms.Period
	period.Start, period.End = c.in("start").bound(spec.Start, 0, 0), c.in("end").bound(spec.End, models.Day, models.Forever)
	// A booking can cross from a contract into its renewal only while the two meet.
	if stored.IsRenewal() {
		if !blank(spec.Start) && period.Start != stored.Period.Start {
			c.in("start").fail("a renewal begins where the contract before it ends: write %s", writtenBound(stored.Period.Start, 0))
		}
		period.Start, v.Terms.CarryOver = stored.Period.Start, stored.CarryOver
	}
	if stored.RenewalID != 0 {
		if !blank(spec.End) && period.End != stored.Period.End {
			c.in("end").fail("this contract ends where its renewal begins: write %s", writtenBound(stored.Period.End, models.Day))
		}
		period.End = stored.Period.End
	}
	if period.Length() <= 0 {
		c.in("end").fail("put the end after the start")
	}
	if gone := stored.CarriedOut - stored.CarriedIn; v.Terms.Budget != nil && *v.Terms.Budget < gone {
		c.in("budget").fail("%s credits of it were carried over to the renewal: write at least that", gone)
	}
	return v
}

// bound reads one end of a period. A bare date stands for that far into its day.
func (c checker) bound(text string, intoDay models.Seconds, open models.Time) models.Time {
	if text = strings.TrimSpace(text); text == "" {
		return open
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil && day.Unix() > 0 {
		return models.TimeOf(day).Add(intoDay)
	}
	if instant, err := time.Parse(time.RFC3339, text); err == nil && instant.Unix() > 0 {
		return models.TimeOf(instant)
	}
	c.reject(text, "write a date after 1970 such as 2027-12-31, or a time with its offset such as 2027-12-31T18:00:00+01:00")
	return open
}

// contractNamed gives the contract and its community's name, or else the zero contract.
func (e *edit) contractNamed(ctx context.Context, name string) (contract *models.Contract, owner string, err error) {
	if name = strings.TrimSpace(name); !plainName.MatchString(name) {
		return &models.Contract{}, "", nil
	}
	contract, err = e.tx.ContractNamed(ctx, name)
	if errors.Is(err, models.ErrNotFound) {
		return &models.Contract{}, "", nil
	}
	if err != nil {
		return nil, "", err
	}
	community, err := e.tx.Community(ctx, contract.CommunityID)
	if err != nil {
		return nil, "", err
	}
	return contract, community.Name, nil
}

// putTerms creates or updates the contract that a version names, and leaves all
// but its terms alone. It reports whether anything was different.
func (e *edit) putTerms(ctx context.Context, community *models.Community, v models.ContractVersion) (*models.Contract, bool, error) {
	stored, _, err := e.contractNamed(ctx, v.Name)
	if err != nil {
		return nil, false, err
	}
	contract := *stored
	contract.CommunityID, contract.Name = community.ID, v.Name
	contract.Agree(v.Terms)
	if stored.ID == 0 {
		e.note("Added contract %s for %s", v.Name, community.Name)
	} else {
		if !e.noteChanges("contract "+v.Name, compareTerms(stored.Agreed(), v.Terms)) {
			return stored, false, nil
		}
		if err := e.lowerContract(ctx, stored, &contract); err != nil {
			return nil, false, err
		}
	}
	return &contract, true, e.tx.SaveContract(ctx, &contract)
}

func compareTerms(from, to models.Terms) differences {
	var d differences
	for _, difference := range to.DifferencesFrom(from) {
		d.compare(difference.Name, phrase(difference.From), phrase(difference.To))
	}
	return d
}

// phrase is shown without the quotes that an operator's own text gets.
type phrase string

// impose sets terms without asking the community, and records them as a version.
func (e *edit) impose(ctx context.Context, community *models.Community, v models.ContractVersion) (*models.Contract, error) {
	contract, changed, err := e.putTerms(ctx, community, v)
	if err != nil || !changed {
		return contract, err
	}
	// Accepting what was proposed before this change would undo it unseen.
	overtaken := models.NewEvent(e.tx.Now, e.actor, "A contract of this name was set directly.")
	if err := e.tx.AnswerVersion(ctx, v.Name, models.Lapsed, overtaken); err != nil {
		return nil, err
	}
	v.CommunityID, v.Outcome = community.ID, models.Imposed
	v.OpenedBy, v.Side, v.Who, v.At = models.OperatorSide, models.OperatorSide, e.actor.Label(), e.tx.Now
	if err := e.tx.AddVersion(ctx, &v); err != nil {
		return nil, err
	}
	// The contracts with which the file sets a community up are no news to anyone.
	if v.Number == 1 && e.actor.ID == 0 {
		return contract, nil
	}
	return contract, e.tx.NotifyHolders(ctx, models.Notice{
		At: e.tx.Now, Kind: models.NoticeContract, Subject: "Terms set: " + v.Name, Link: "/contracts/" + v.Name,
		Text: strings.TrimSpace(fmt.Sprintf("%s has set these terms directly. %s.\n%s", e.actor.Label(), e.report.Changes[len(e.report.Changes)-1], v.Note)),
	}, models.Scope{Role: models.RoleAdmin, CommunityID: community.ID})
}

// putDefault follows a contract to the renewal that has taken over from it. One that has ended cannot be the default.
func (e *edit) putDefault(ctx context.Context, contract *models.Contract, isDefault bool) (err error) {
	for isDefault && contract.HandedOver != 0 {
		if contract, err = e.tx.Contract(ctx, contract.RenewalID); err != nil {
			return err
		}
	}
	if contract.Default == isDefault || isDefault && (contract.Standing == models.Ended || contract.Lapsed(e.tx.Now)) {
		return nil
	}
	if !isDefault {
		e.note("Changed contract %s: no longer the default", contract.Name)
		return e.tx.SetDefaultContract(ctx, contract.CommunityID, 0)
	}
	e.note("Made contract %s the default", contract.Name)
	return e.tx.SetDefaultContract(ctx, contract.CommunityID, contract.ID)
}
