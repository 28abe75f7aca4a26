package inventory

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// DataRulesSpec is models.DataRules as people type them.
type DataRulesSpec struct {
	ForbiddenSites []string `yaml:"forbidden_sites"`
	Erase          string   `yaml:"erase"`
}

func (spec DataRulesSpec) check(c checker, sites map[string]bool) models.DataRules {
	return models.DataRules{ForbiddenSites: c.in("forbidden_sites").siteList(spec.ForbiddenSites, sites), Erase: c.in("erase").flag(spec.Erase)}
}

// DatasetSpec is a dataset as people type it.
type DatasetSpec struct {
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

type datasetEntry struct {
	DatasetSpec
	Replicas []ReplicaSpec `yaml:"replicas"`
}

// SpecOfDataset writes a dataset as people would type it. Checking the spec gives it back, without its replicas.
func SpecOfDataset(d *models.Dataset) DatasetSpec {
	return DatasetSpec{
		Name: d.Name, Description: d.Description, Size: d.Size.String(), SHA256: d.SHA256, Owner: d.Owner, Readers: d.Readers,
		Public: fmt.Sprint(d.Public), DataRulesSpec: DataRulesSpec{d.Rules.ForbiddenSites, written(d.Rules.Erase)},
	}
}

func (spec DatasetSpec) check(c checker, around surroundings) models.Dataset {
	d := models.Dataset{
		Name: c.in("name").name(spec.Name), Description: c.in("description").text(spec.Description, maxDescriptionLength),
		Size: c.in("size").someBytes(spec.Size), SHA256: c.in("sha256").digest(spec.SHA256),
		Owner: strings.TrimSpace(spec.Owner), Readers: sortedSet(spec.Readers), Rules: spec.DataRulesSpec.check(c, around.sites),
	}
	if d.Owner != "" {
		c.in("owner").known(around.communities, "community", d.Owner)
	}
	for _, reader := range d.Readers {
		c.in("readers").known(around.communities, "community", reader)
	}
	d.Public = c.in("public").flag(spec.Public) || blank(spec.Public) && d.Owner == "" && len(d.Readers) == 0
	return d
}

func (spec ReplicaSpec) check(c checker, sites map[string]bool) models.Replica {
	replica := models.Replica{Site: strings.TrimSpace(spec.Site), Path: c.in("path").absolute(spec.Path)}
	c.in("site").known(sites, "site", replica.Site)
	return replica
}

// checkOutsideCache keeps a replica from where Berth removes things.
func (c checker) checkOutsideCache(replica models.Replica, site *models.Site) {
	if site != nil && site.Stages() && (within(site.StagingFolder(), replica.Path) || within(replica.Path, site.StagingFolder())) {
		c.fail("%s keeps its staged copies in %s, and removes them: give a path that is neither in that folder nor around it", site.Name, site.StagingFolder())
	}
}

// withReplica gives some replicas with one more, in place of any other at its site.
func withReplica(replicas []models.Replica, replica models.Replica) []models.Replica {
	replicas = append(withoutReplica(replicas, replica.Site), replica)
	slices.SortFunc(replicas, func(a, b models.Replica) int { return strings.Compare(a.Site, b.Site) })
	return replicas
}

func withoutReplica(replicas []models.Replica, site string) []models.Replica {
	return slices.DeleteFunc(slices.Clone(replicas), func(r models.Replica) bool { return r.Site == site })
}

// readersOf gives the bookings that read a dataset and have yet to end, and that a test accepts.
func (e *edit) readersOf(name string, such func(plan.Reader) bool) (holds []*models.Hold) {
	for r := range e.tx.Snapshot().Readers(0, e.fromNow()) {
		if r.Dataset == name && such(r) {
			holds = append(holds, &models.Hold{BookingID: r.BookingID, Span: r.Span})
		}
	}
	return holds
}

func anyReader(plan.Reader) bool { return true }

func otherContent(a, b *models.Dataset) bool { return a.Size != b.Size || a.SHA256 != b.SHA256 }

// checkContentChange keeps the size and the digest that transfers were planned for.
func (e *edit) checkContentChange(c checker, dataset *models.Dataset) {
	stored := e.before.DatasetNamed(dataset.Name)
	if stored == nil || !otherContent(stored, dataset) {
		return
	}
	field := c.in("size")
	if stored.Size == dataset.Size {
		field = c.in("sha256")
	}
	staged := func(r plan.Reader) bool { return stored.ReplicaAt(e.siteName(r.SiteID)) == nil }
	if readers := e.readersOf(dataset.Name, staged); readers != nil {
		field.fail("booking %s has a copy of %s planned as it is: wait until that has ended, or add the new content under another name", readers[0].BookingID, dataset.Name)
	}
}

// putDataset creates or updates the dataset of that name.
func (e *edit) putDataset(ctx context.Context, dataset models.Dataset) error {
	stored := e.before.DatasetNamed(dataset.Name)
	if stored == nil {
		e.note("Added dataset %s (%s)", dataset.Name, dataset.Size)
		e.tx.InventoryChanged()
		return e.tx.SaveDataset(ctx, &dataset)
	}
	dataset.ID = stored.ID
	var d differences
	d.compare("description", stored.Description, dataset.Description)
	d.compare("size", stored.Size, dataset.Size)
	d.compare("SHA-256", stored.SHA256, dataset.SHA256)
	d.compare("owner", stored.Owner, dataset.Owner)
	d.compare("readers", stored.Readers, dataset.Readers)
	d.compare("public", stored.Public, dataset.Public)
	d.compare("forbidden sites", stored.Rules.ForbiddenSites, dataset.Rules.ForbiddenSites)
	d.compare("erase", stored.Rules.Erase, dataset.Rules.Erase)
	d.compare("replicas", replicasText(stored), replicasText(&dataset))
	if !e.noteChanges("dataset "+dataset.Name, d) {
		return nil
	}
	if err := e.narrowDataset(ctx, stored, &dataset); err != nil {
		return err
	}
	if err := e.reviewCopies(ctx, dataset.Name, otherContent(stored, &dataset)); err != nil {
		return err
	}
	return e.tx.SaveDataset(ctx, &dataset)
}

func replicasText(d *models.Dataset) phrase {
	var texts []string
	for _, replica := range d.Replicas {
		texts = append(texts, replica.Site+":"+replica.Path)
	}
	return phrase(strings.Join(texts, " and "))
}

// narrowDataset lists the bookings that may no longer read a dataset, or not where they are.
func (e *edit) narrowDataset(ctx context.Context, from, to *models.Dataset) error {
	readers, err := e.bookingsOf(ctx, e.readersOf(to.Name, anyReader))
	if err != nil {
		return err
	}
	shut := slices.DeleteFunc(readers, func(b models.Booking) bool { return to.OpenTo(b.Community.Name) || !from.OpenTo(b.Community.Name) })
	if len(shut) > 0 {
		if err := e.listExcess(ctx, fmt.Sprintf("Dataset %s is no longer open to a community that has booked it", to.Name), shut); err != nil {
			return err
		}
	}
	return e.listHolders(ctx, fmt.Sprintf("Dataset %s now forbids a site where it is booked, and will not be copied there", to.Name), e.readersOf(to.Name, func(r plan.Reader) bool {
		return to.Rules.Forbids(e.siteName(r.SiteID)) && !from.Rules.Forbids(e.siteName(r.SiteID))
	}))
}

// reviewCopies has the sites look at their copies of a dataset that has changed. Those that are stale stop counting at once.
func (e *edit) reviewCopies(ctx context.Context, name string, stale bool) error {
	e.tx.InventoryChanged()
	copies, err := e.tx.DatasetCopies(ctx, 0)
	for _, c := range copies {
		if c.Dataset != name || err != nil {
			continue
		}
		if stale {
			c.State, c.Since, c.RetryAt = models.DataRemoving, e.tx.Now, 0
			err = e.tx.SaveDatasetCopy(ctx, c)
		}
		if err == nil {
			err = e.tx.WakeSiteDuty(ctx, e.before.Site(c.SiteID), models.DutyData, e.tx.Now)
		}
	}
	return err
}
