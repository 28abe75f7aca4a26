package contracts

import (
	"context"
	"fmt"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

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

// enact makes an accepted version its contract's terms, and lists what no
// longer fits them. The caller has authorised the actor and checked the version.
func enact(ctx context.Context, tx *calendar.Tx, actor models.Actor, v models.ContractVersion) (models.InventoryReport, error) {
	e := &edit.Edit{Tx: tx, Actor: actor, Before: tx.Snapshot().Inventory}
	community, err := tx.Community(ctx, v.CommunityID)
	if err != nil {
		return e.Report, err
	}
	stored, _, err := e.ContractNamed(ctx, v.Name)
	if err != nil {
		return e.Report, err
	}
	contract, _, err := putTerms(ctx, e, community, v)
	if err == nil && stored.ID == 0 && !contract.IsRenewal() {
		err = offerAsDefault(ctx, e, contract)
	}
	if err != nil {
		return e.Report, err
	}
	if err := e.ReadExcesses(ctx, tx.Store); err != nil {
		return e.Report, err
	}
	return e.Report, e.Log(ctx)
}
