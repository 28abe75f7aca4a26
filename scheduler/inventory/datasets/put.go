package datasets

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Put creates or updates the dataset of that name.
func Put(ctx context.Context, e *edit.Edit, dataset models.Dataset) error {
	stored := e.Before.DatasetNamed(dataset.Name)
	if stored == nil {
		e.Note("Added dataset %s (%s)", dataset.Name, dataset.Size)
		e.Tx.InventoryChanged()
		return saveDataset(ctx, e, &dataset)
	}
	dataset.ID = stored.ID
	var d edit.Differences
	d.Compare("description", stored.Description, dataset.Description)
	d.Compare("size", stored.Size, dataset.Size)
	d.Compare("SHA-256", stored.SHA256, dataset.SHA256)
	d.Compare("owner", stored.Owner, dataset.Owner)
	d.Compare("readers", stored.Readers, dataset.Readers)
	d.Compare("public", stored.Public, dataset.Public)
	d.Compare("forbidden sites", stored.Rules.ForbiddenSites, dataset.Rules.ForbiddenSites)
	d.Compare("erase", stored.Rules.Erase, dataset.Rules.Erase)
	d.Compare("replicas", replicasText(stored), replicasText(&dataset))
	if !e.NoteChanges("dataset "+dataset.Name, d) {
		return nil
	}
	if err := narrowDataset(ctx, e, stored, &dataset); err != nil {
		return err
	}
	if err := reviewCopies(ctx, e, dataset.Name, otherContent(stored, &dataset)); err != nil {
		return err
	}
	return saveDataset(ctx, e, &dataset)
}

// saveDataset has a cloud's survey look at a new replica at once, since offers count on it until then.
func saveDataset(ctx context.Context, e *edit.Edit, dataset *models.Dataset) error {
	for _, replica := range dataset.Replicas {
		if site := e.Before.SiteNamed(replica.Site); site != nil && site.Settings.Libvirt.ShareData && replica.Found == "" {
			if err := e.Tx.WakeSiteDuty(ctx, site, models.DutySurvey, e.Tx.Now); err != nil {
				return err
			}
		}
	}
	return e.Tx.SaveDataset(ctx, dataset)
}

func replicasText(d *models.Dataset) edit.Phrase {
	var texts []string
	for _, replica := range d.Replicas {
		texts = append(texts, replica.Site+":"+replica.Path)
	}
	return edit.Phrase(strings.Join(texts, " and "))
}

// narrowDataset lists the bookings that may no longer read a dataset, or not where they are.
func narrowDataset(ctx context.Context, e *edit.Edit, from, to *models.Dataset) error {
	readers, err := e.BookingsOf(ctx, readersOf(e, to.Name, anyReader))
	if err != nil {
		return err
	}
	shut := slices.DeleteFunc(readers, func(b models.Booking) bool { return to.OpenTo(b.Community.Name) || !from.OpenTo(b.Community.Name) })
	if len(shut) > 0 {
		if err := e.ReportExcess(ctx, fmt.Sprintf("Dataset %s is no longer open to a community that has booked it", to.Name), shut); err != nil {
			return err
		}
	}
	return e.ReportHolders(ctx, fmt.Sprintf("Dataset %s now forbids a site where it is booked, and will not be copied there", to.Name), readersOf(e, to.Name, func(r plan.Reader) bool {
		return to.Rules.Forbids(e.SiteName(r.SiteID)) && !from.Rules.Forbids(e.SiteName(r.SiteID))
	}))
}

// reviewCopies has the sites look at their copies of a dataset that has changed. Those that are stale stop counting at once.
func reviewCopies(ctx context.Context, e *edit.Edit, name string, stale bool) error {
	e.Tx.InventoryChanged()
	copies, err := e.Tx.DatasetCopies(ctx, 0)
	for _, c := range copies {
		if c.Dataset != name || err != nil {
			continue
		}
		if stale {
			c.State, c.Since, c.RetryAt = models.DataRemoving, e.Tx.Now, 0
			err = e.Tx.SaveDatasetCopy(ctx, c)
		}
		if err == nil {
			err = e.Tx.WakeSiteDuty(ctx, e.Before.Site(c.SiteID), models.DutyData, e.Tx.Now)
		}
	}
	return err
}

// CheckContentChange keeps the size and the digest that transfers were planned for.
func CheckContentChange(e *edit.Edit, c check.Checker, dataset *models.Dataset) {
	stored := e.Before.DatasetNamed(dataset.Name)
	if stored == nil || !otherContent(stored, dataset) {
		return
	}
	field := c.In("size")
	if stored.Size == dataset.Size {
		field = c.In("sha256")
	}
	staged := func(r plan.Reader) bool { return stored.ReplicaAt(e.SiteName(r.SiteID)) == nil }
	if readers := readersOf(e, dataset.Name, staged); readers != nil {
		field.Fail("booking %s has a copy of %s planned as it is: wait until that has ended, or add the new content under another name", readers[0].BookingID, dataset.Name)
	}
}

func otherContent(a, b *models.Dataset) bool { return a.Size != b.Size || a.SHA256 != b.SHA256 }

// readersOf gives the bookings that read a dataset and have yet to end, and that a test accepts.
func readersOf(e *edit.Edit, name string, such func(plan.Reader) bool) (holds []*models.Hold) {
	for r := range e.Tx.Snapshot().Readers(0, e.FromNow()) {
		if r.Dataset == name && such(r) {
			holds = append(holds, &models.Hold{BookingID: r.BookingID, Span: r.Span})
		}
	}
	return holds
}

func anyReader(plan.Reader) bool { return true }
