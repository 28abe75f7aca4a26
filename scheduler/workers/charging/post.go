package charging

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// jobsNamed is how many a line of a statement lists.
const jobsNamed = 10

var errOvertaken = errors.New("another worker has charged these jobs meanwhile, or charging was turned off")

// post writes the charges that are new. It looks for them before it takes the lock, since most have been seen before.
func (s *Service) post(ctx context.Context, at *models.Site, reading models.JobReading, charges []charge) error {
	charges, err := uncharged(ctx, s.Store, at, charges)
	if err != nil || len(charges) == 0 {
		return err
	}
	return s.Calendar.Write(ctx, func(tx *calendar.Tx) error {
		// A worker that got further has forgotten which of these were charged.
		current, err := tx.JobReading(ctx, at.ID)
		if errors.Is(err, models.ErrNotFound) || err == nil && *current != reading {
			return errOvertaken
		}
		if err != nil {
			return err
		}
		fresh, err := uncharged(ctx, tx.Store, at, charges)
		if err != nil {
			return err
		}
		var uses []models.OutsideUse
		for _, alike := range byPayer(fresh) {
			use, err := postTogether(ctx, tx, at, alike)
			if err != nil {
				return err
			}
			uses = append(uses, use)
		}
		return tx.Apply(ctx, models.Edit{Outside: uses})
	})
}

func uncharged(ctx context.Context, st *store.Store, at *models.Site, charges []charge) (fresh []charge, _ error) {
	runs, err := st.ChargedRuns(ctx, at.ID, jobsOf(charges))
	done := make(map[models.JobRun]bool, len(charges))
	for _, run := range runs {
		done[run] = true
	}
	for _, c := range charges {
		if !done[c.JobRun] {
			fresh, done[c.JobRun] = append(fresh, c), true
		}
	}
	return fresh, err
}

// jobsOf gives the IDs in order, each once.
func jobsOf(charges []charge) (jobs []string) {
	for _, c := range charges {
		jobs = append(jobs, c.Job)
	}
	slices.SortFunc(jobs, func(a, b string) int {
		if len(a) != len(b) {
			return len(a) - len(b)
		}
		return strings.Compare(a, b)
	})
	return slices.Compact(jobs)
}

func byPayer(charges []charge) (groups [][]charge) {
	indexOf := map[[2]models.ID]int{}
	for _, c := range charges {
		payer := [2]models.ID{c.contract.ID, c.person.ID}
		if _, seen := indexOf[payer]; !seen {
			indexOf[payer], groups = len(groups), append(groups, nil)
		}
		groups[indexOf[payer]] = append(groups[indexOf[payer]], c)
	}
	return groups
}

// postTogether makes one entry of one payer's charges, so that an array of jobs does not flood the ledger.
// It is on the present month's statement, since earlier ones may be final.
func postTogether(ctx context.Context, tx *calendar.Tx, at *models.Site, charges []charge) (models.OutsideUse, error) {
	contract, person, span := charges[0].contract, charges[0].person, charges[0].Span
	use := models.OutsideUse{CommunityID: contract.CommunityID, ContractID: contract.ID, PersonID: person.ID, Day: models.PerDay.Around(tx.Now).Start}
	for _, c := range charges {
		use.Cost, use.CoreTime = use.Cost+c.cost, use.CoreTime+c.coreTime
		span = models.Span{Start: min(span.Start, c.Start), End: max(span.End, c.End)}
		if err := tx.AddChargedRun(ctx, at.ID, c.JobRun, c.End); err != nil {
			return use, err
		}
	}
	if err := tx.AddOutsideUse(ctx, use); err != nil || use.Cost == 0 {
		return use, err
	}
	return use, tx.PostForPerson(ctx, person, nameOf(jobsOf(charges)), models.LedgerEntry{
		ContractID: contract.ID, At: tx.Now, Kind: models.EntryJob, Used: use.Cost, Span: span, Month: models.MonthOf(tx.Now),
		Attribution: models.Attribution{SiteID: at.ID, BorneBy: at.ID},
	})
}

func nameOf(jobs []string) string {
	switch {
	case len(jobs) == 1:
		return "Job " + jobs[0]
	case len(jobs) <= jobsNamed:
		return "Jobs " + strings.Join(jobs, ", ")
	}
	return fmt.Sprintf("Jobs %s and %d more", strings.Join(jobs[:jobsNamed], ", "), len(jobs)-jobsNamed)
}
