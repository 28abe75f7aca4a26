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

// Spec is a dataset as people type it.
type Spec struct {
	Name        string   `yaml:"name"`
	Description string   `yaml:"description"`
	Size        string   `yaml:"size"`
	SHA256      string   `yaml:"sha256"`
	Owner       string   `yaml:"owner"`
	Readers     []string `yaml:"readers"`
	// Public may be left out. A dataset is then open to all unless it has an owner or readers.
	Public string `yaml:"public"`
	DataRulesSpec
}

// ReplicaSpec is a replica as people type it.
type ReplicaSpec struct {
	Site string `yaml:"site"`
	Path string `yaml:"path"`
}

// SpecOf writes a dataset as people would type it. Checking the spec gives it back, without its replicas.
func SpecOf(d *models.Dataset) Spec {
	return Spec{
		Name: d.Name, Description: d.Description, Size: d.Size.String(), SHA256: d.SHA256, Owner: d.Owner, Readers: d.Readers,
		Public: fmt.Sprint(d.Public), DataRulesSpec: DataRulesSpec{d.Rules.ForbiddenSites, check.Written(d.Rules.Erase)},
	}
}

func (spec Spec) Check(c check.Checker, around edit.Surroundings) models.Dataset {
	d := models.Dataset{
		Name: c.In("name").Name(spec.Name), Description: c.In("description").Text(spec.Description, check.MaxDescriptionLength),
		Size: c.In("size").SomeBytes(spec.Size), SHA256: c.In("sha256").Digest(spec.SHA256),
		Owner: strings.TrimSpace(spec.Owner), Readers: check.SortedSet(spec.Readers), Rules: spec.DataRulesSpec.Check(c, around.Sites),
	}
	if d.Owner != "" {
		c.In("owner").Known(around.Communities, "community", d.Owner)
	}
	for _, reader := range d.Readers {
		c.In("readers").Known(around.Communities, "community", reader)
	}
	d.Public = c.In("public").Flag(spec.Public) || check.Blank(spec.Public) && d.Owner == "" && len(d.Readers) == 0
	return d
}

func (spec ReplicaSpec) Check(c check.Checker, sites map[string]bool) models.Replica {
	replica := models.Replica{Site: strings.TrimSpace(spec.Site), Path: c.In("path").Absolute(spec.Path)}
	c.In("site").Known(sites, "site", replica.Site)
	return replica
}

// CheckOutsideCache keeps a replica from where Berth removes things.
func CheckOutsideCache(c check.Checker, replica models.Replica, site *models.Site) {
	if site != nil && site.Stages() && (check.Within(site.StagingFolder(), replica.Path) || check.Within(replica.Path, site.StagingFolder())) {
		c.Fail("%s keeps its staged copies in %s, and removes them: give a path that is neither in that folder nor around it", site.Name, site.StagingFolder())
	}
}

// WithReplica gives some replicas with one more, in place of any other at its site.
func WithReplica(replicas []models.Replica, replica models.Replica) []models.Replica {
	replicas = append(withoutReplica(replicas, replica.Site), replica)
	slices.SortFunc(replicas, func(a, b models.Replica) int { return strings.Compare(a.Site, b.Site) })
	return replicas
}

func withoutReplica(replicas []models.Replica, site string) []models.Replica {
	return slices.DeleteFunc(slices.Clone(replicas), func(r models.Replica) bool { return r.Site == site })
}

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

func otherContent(a, b *models.Dataset) bool { return a.Size != b.Size || a.SHA256 != b.SHA256 }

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

// PutDataset creates or updates the dataset of that name.
func PutDataset(ctx context.Context, e *edit.Edit, dataset models.Dataset) error {
	stored := e.Before.DatasetNamed(dataset.Name)
	if stored == nil {
		e.Note("Added dataset %s (%s)", dataset.Name, dataset.Size)
		e.Tx.InventoryChanged()
		return e.Tx.SaveDataset(ctx, &dataset)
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
	return e.Tx.SaveDataset(ctx, &dataset)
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
		if err := e.ListExcess(ctx, fmt.Sprintf("Dataset %s is no longer open to a community that has booked it", to.Name), shut); err != nil {
			return err
		}
	}
	return e.ListHolders(ctx, fmt.Sprintf("Dataset %s now forbids a site where it is booked, and will not be copied there", to.Name), readersOf(e, to.Name, func(r plan.Reader) bool {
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
