// Package survey compares each site with the calendar. It removes the orphans
// of known bookings, closes hosts that are down or drained, and advises migration. It
// knows no kind of site, only what a site.Surveyor tells it.
package survey

import (
	"context"
	"errors"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/scheduler/site"
)

const (
	// siteTimeout bounds one call to a driver.
	siteTimeout = time.Minute
	// maxListed bounds each list that is kept of a site, and maxText each thing that it says.
	maxListed = 100
	maxText   = 1000
)

// Images is told which images each host really holds. It gives back the digests that are none of Berth's.
type Images interface {
	Reconcile(ctx context.Context, host models.Host, digests []string, began models.Time) (unknown []string, err error)
}

// Service surveys the sites whose drivers are surveyors.
type Service struct {
	Store    *store.Store
	Calendar *calendar.Calendar
	Sites    *sites.Service
	Images   Images
	Drivers  map[models.Driver]site.Driver
	// Every is the time between a site's passes.
	Every models.Seconds
}

// pass is one look at one site.
type pass struct {
	*Service
	surveyor  site.Surveyor
	inventory *models.Inventory
	site      *models.Site
	hosts     []models.Host
	began     models.Time
}

// Run is the duty models.DutySurvey.
func (s *Service) Run(ctx context.Context, siteID models.ID) (next models.Time, err error) {
	snapshot, err := s.Calendar.Snapshot(ctx)
	if err != nil {
		return 0, err
	}
	p := pass{Service: s, inventory: snapshot.Inventory, site: snapshot.Inventory.Site(siteID)}
	p.surveyor = s.surveyorOf(p.site)
	if p.surveyor == nil {
		return models.Forever, nil
	}
	p.hosts = p.inventory.Hosts(p.inventory.HostsAt(siteID))
	// One that fails does not keep the others from running.
	err = errors.Join(p.answer(ctx, models.TestConnection), p.answer(ctx, models.DiscoverHosts), p.compare(ctx))
	return s.Calendar.Now().Add(s.Every), err
}

func (s *Service) surveyorOf(at *models.Site) (surveyor site.Surveyor) {
	if at != nil {
		surveyor, _ = s.Drivers[at.Driver].(site.Surveyor)
	}
	return surveyor
}

func (p *pass) compare(ctx context.Context) error {
	last, err := p.Store.SurveyOf(ctx, p.site.ID)
	if err != nil {
		return err
	}
	p.began = p.Calendar.Now()
	limited, cancel := context.WithTimeout(ctx, siteTimeout)
	seen, silence := p.surveyor.Survey(limited, *p.site, p.hosts)
	cancel()
	if ctx.Err() != nil {
		return ctx.Err() // What a worker hears as it stops is not the site's doing.
	}
	if silence != nil {
		return p.noteSilence(ctx, last, silence)
	}
	// Each of these runs even if another has failed.
	hostsErr := p.noteHosts(ctx, seen.Hosts)
	orphans, orphansErr := p.tendOrphans(ctx, seen.Made, last.Orphans)
	foreign, imagesErr := p.reconcileImages(ctx, seen.Hosts)
	for _, thing := range seen.Foreign {
		foreign = append(foreign, models.Stray{Host: clipped(thing.Host), Name: clipped(thing.Name)})
	}
	survey := &models.Survey{SiteID: p.site.ID, At: p.began, Orphans: orphans, Foreign: foreign[:min(len(foreign), maxListed)], ForeignCount: len(foreign)}
	news := ""
	if last.Silence != "" {
		news = "Site " + p.site.Name + " answers again"
	}
	return errors.Join(hostsErr, orphansErr, imagesErr, p.noteReplicas(ctx, seen.Hosts), p.migrateUnasked(ctx), p.save(ctx, survey, news))
}

// noteSilence marks no host, since the fault may as well be on Berth's side.
func (p *pass) noteSilence(ctx context.Context, survey *models.Survey, why error) error {
	news := ""
	if survey.Silence == "" {
		survey.SilentSince, news = p.began, "Site "+p.site.Name+" does not answer"
	}
	survey.Silence = clipped(why.Error())
	return p.save(ctx, survey, news)
}

func (p *pass) save(ctx context.Context, survey *models.Survey, news string) error {
	return p.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.SaveSurvey(ctx, survey); err != nil || news == "" {
			return err
		}
		return tx.Log(ctx, models.NewEvent(p.began, models.System(), news).AtSite(p.site.ID))
	})
}

// reconcileImages gives the images that are not Berth's.
func (p *pass) reconcileImages(ctx context.Context, reports []site.HostReport) (foreign []models.Stray, err error) {
	byName := reportsByName(reports)
	for _, host := range p.hosts {
		report := byName[host.Name]
		if report.Down != "" || report.Digests == nil {
			continue
		}
		unknown, problem := p.Images.Reconcile(ctx, host, report.Digests, p.began)
		err = errors.Join(err, problem)
		for _, digest := range unknown {
			foreign = append(foreign, models.Stray{Host: host.Name, Name: clipped("Image " + digest)})
		}
	}
	return foreign, err
}

// clipped makes a site's words fit to store.
func clipped(text string) string {
	return models.Clipped(text, maxText)
}
