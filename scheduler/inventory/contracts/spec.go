package contracts

import (
	"context"
	"fmt"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// Spec is a contract as people type it.
type Spec struct {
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

// Check reads the spec as the next version of a contract, which may be the zero one.
func (spec Spec) Check(c check.Checker, names Catalogue, stored *models.Contract) models.ContractVersion {
	v := models.ContractVersion{
		Name:  c.In("name").Name(spec.Name),
		Terms: spec.TermsSpec.check(c, names),
		Note:  c.In("note").Text(spec.Note, check.MaxDescriptionLength),
	}
	period := &v.Terms.Period
	period.Start, period.End = c.In("start").Bound(spec.Start, 0, 0), c.In("end").Bound(spec.End, models.Day, models.Forever)
	// A booking can cross from a contract into its renewal only while the two meet.
	if stored.IsRenewal() {
		if !check.Blank(spec.Start) && period.Start != stored.Period.Start {
			c.In("start").Fail("a renewal begins where the contract before it ends: write %s", check.WrittenBound(stored.Period.Start, 0))
		}
		period.Start, v.Terms.CarryOver = stored.Period.Start, stored.CarryOver
	}
	if stored.RenewalID != 0 {
		if !check.Blank(spec.End) && period.End != stored.Period.End {
			c.In("end").Fail("this contract ends where its renewal begins: write %s", check.WrittenBound(stored.Period.End, models.Day))
		}
		period.End = stored.Period.End
	}
	if period.Length() <= 0 {
		c.In("end").Fail("put the end after the start")
	}
	if gone := stored.CarriedOut - stored.CarriedIn; v.Terms.Budget != nil && *v.Terms.Budget < gone {
		c.In("budget").Fail("%s credits of it were carried over to the renewal: write at least that", gone)
	}
	return v
}

// putTerms creates or updates the contract that a version names, and leaves all
// but its terms alone. It reports whether anything was different.
func putTerms(ctx context.Context, e *edit.Edit, community *models.Community, v models.ContractVersion) (*models.Contract, bool, error) {
	stored, _, err := e.ContractNamed(ctx, v.Name)
	if err != nil {
		return nil, false, err
	}
	contract := *stored
	contract.CommunityID, contract.Name = community.ID, v.Name
	contract.Agree(v.Terms)
	if stored.ID == 0 {
		e.Note("Added contract %s for %s", v.Name, community.Name)
	} else {
		if !e.NoteChanges("contract "+v.Name, compareTerms(stored.Agreed(), v.Terms)) {
			return stored, false, nil
		}
		if err := lowerContract(ctx, e, stored, &contract); err != nil {
			return nil, false, err
		}
	}
	return &contract, true, e.Tx.SaveContract(ctx, &contract)
}

func compareTerms(from, to models.Terms) edit.Differences {
	var d edit.Differences
	for _, difference := range to.DifferencesFrom(from) {
		d.Compare(difference.Name, edit.Phrase(difference.From), edit.Phrase(difference.To))
	}
	return d
}

// Impose sets terms without asking the community, and records them as a version.
func Impose(ctx context.Context, e *edit.Edit, community *models.Community, v models.ContractVersion) (*models.Contract, error) {
	contract, changed, err := putTerms(ctx, e, community, v)
	if err != nil || !changed {
		return contract, err
	}
	// Accepting what was proposed before this change would undo it unseen.
	overtaken := models.NewEvent(e.Tx.Now, e.Actor, "A contract of this name was set directly.")
	if err := e.Tx.AnswerVersion(ctx, v.Name, models.Lapsed, overtaken); err != nil {
		return nil, err
	}
	v.CommunityID, v.Outcome = community.ID, models.Imposed
	v.OpenedBy, v.Side, v.Who, v.At = models.OperatorSide, models.OperatorSide, e.Actor.Label(), e.Tx.Now
	if err := e.Tx.AddVersion(ctx, &v); err != nil {
		return nil, err
	}
	// The contracts with which the file sets a community up are no news to anyone.
	if v.Number == 1 && e.Actor.ID == 0 {
		return contract, nil
	}
	return contract, e.Tx.NotifyHolders(ctx, models.Notice{
		At: e.Tx.Now, Kind: models.NoticeContract, Subject: "Terms set: " + v.Name, Link: "/contracts/" + v.Name,
		Text: strings.TrimSpace(fmt.Sprintf("%s has set these terms directly. %s.\n%s", e.Actor.Label(), e.Report.Changes[len(e.Report.Changes)-1], v.Note)),
	}, models.Scope{Role: models.RoleAdmin, CommunityID: community.ID})
}

// PutDefault follows a contract to the renewal that has taken over from it. One that has ended cannot be the default.
func PutDefault(ctx context.Context, e *edit.Edit, contract *models.Contract, isDefault bool) (err error) {
	for isDefault && contract.HandedOver != 0 {
		if contract, err = e.Tx.Contract(ctx, contract.RenewalID); err != nil {
			return err
		}
	}
	if contract.Default == isDefault || isDefault && (contract.Standing == models.Ended || contract.Lapsed(e.Tx.Now)) {
		return nil
	}
	if !isDefault {
		e.Note("Changed contract %s: no longer the default", contract.Name)
		return e.Tx.SetDefaultContract(ctx, contract.CommunityID, 0)
	}
	e.Note("Made contract %s the default", contract.Name)
	return e.Tx.SetDefaultContract(ctx, contract.CommunityID, contract.ID)
}
