package quote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/berth-portal/berth/models"
)

// forbidden is an order of which a cluster's rules allow one part at no time.
type forbidden struct {
	gate
	part    int
	invalid models.Invalid
}

func (f *forbidden) Error() string { return f.invalid.Error() }
func (f *forbidden) Unwrap() error { return f.invalid }

// IsForbidden reports whether an error is for a cluster's own rule.
func IsForbidden(err error) bool { return errors.As(err, new(*forbidden)) }

func (f *forbidden) refusal(alternatives []models.Offer) *models.Refusal {
	return &models.Refusal{Shortages: []models.Shortage{models.ShortageByRule(f.invalid[0].Message)}, Alternatives: alternatives, Never: f.invalid}
}

// withWhatWorks turns the error of an order that is forbidden into a refusal with alternatives. It gives any other error back.
func withWhatWorks(ctx context.Context, view View, err error) error {
	f, is := errors.AsType[*forbidden](err)
	if !is {
		return err
	}
	var alternatives []models.Offer
	for _, vary := range []func() (models.Request, string){f.elsewhere, f.shorter, f.fewer, f.smaller, f.withMoreCores, f.wholeHosts, f.withoutGPUs} {
		req, differs := vary()
		if differs == "" || len(alternatives) == maxOffers || ctx.Err() != nil {
			continue
		}
		q := f.quoterOf(req)
		if q == nil {
			continue
		}
		q.gone = ctx.Err
		first, last := q.starts()
		if !q.flexible() {
			last = q.horizon()
		}
		if offer, err := q.search(first, last); err == nil {
			offer.Differs = differs
			offers := []models.Offer{offer}
			if err := q.saySecuring(ctx, view, offers); err != nil {
				return err
			}
			alternatives = append(alternatives, offers...)
		}
	}
	return f.refusal(alternatives)
}

// quoterOf gives nil if another request for the same payer could never be had either.
func (f *forbidden) quoterOf(req models.Request) *Quoter {
	o := f.Order
	o.Request = req
	o.MaxCost = nil
	q, _ := newQuoter(f.snapshot, f.now, o)
	return q
}

// with gives the request with the forbidden part changed.
func (f *forbidden) with(change func(*models.Part)) models.Request {
	req := f.Request
	req.Parts = slices.Clone(req.Parts)
	change(&req.Parts[f.part])
	req.Run.LeastWorkers = min(req.Run.LeastWorkers, slotsOf(req.Parts))
	return req
}

// most gives the request with the largest n, below a bound, that is allowed. It gives zero if none is.
func (f *forbidden) most(below int, request func(n int) models.Request) (models.Request, int) {
	n := sort.Search(max(0, below-1), func(i int) bool { return f.quoterOf(request(i+1)) == nil })
	return request(n), n
}

func (f *forbidden) instead(req models.Request) string {
	return fmt.Sprintf("%s instead of %s", sized(req.Parts[f.part]), sized(f.Parts[f.part]))
}

// sized says how much a part is, and no more.
func sized(part models.Part) string {
	if part.Hosts > 0 {
		return models.Count(part.Hosts, "whole host")
	}
	return models.Count(part.Instances, "instance") + " of " + models.Count(part.Cores, "core")
}

func (f *forbidden) elsewhere() (models.Request, string) {
	asked := f.Parts[f.part]
	if asked.Site == "" && asked.Class == "" {
		return f.Request, ""
	}
	return f.with(func(p *models.Part) { p.Site, p.Class = "", "" }), "other hosts than those that were asked for"
}

func (f *forbidden) shorter() (models.Request, string) {
	req, minutes := f.most(int((f.Duration+models.Minute-1)/models.Minute), func(minutes int) models.Request {
		req := f.Request
		req.Duration = models.Seconds(minutes) * models.Minute
		return req
	})
	if minutes == 0 {
		return req, ""
	}
	return req, fmt.Sprintf("%s instead of %s", models.LengthText(req.Duration), models.LengthText(f.Duration))
}

func (f *forbidden) fewer() (models.Request, string) {
	asked := f.Parts[f.part]
	req, n := f.most(asked.Hosts+asked.Instances, func(n int) models.Request {
		return f.with(func(p *models.Part) { p.Hosts, p.Instances = min(p.Hosts, n), min(p.Instances, n) })
	})
	if n == 0 {
		return req, ""
	}
	return req, f.instead(req)
}

// smaller keeps the number of instances if it can, and gives each fewer cores.
func (f *forbidden) smaller() (req models.Request, differs string) {
	asked := f.Parts[f.part]
	below := asked.Cores
	if asked.Hosts > 0 {
		below = f.largestHost()
	}
	for _, count := range slices.Compact([]int{asked.Hosts + asked.Instances, 1}) {
		req, cores := f.most(below, func(cores int) models.Request {
			return f.with(func(p *models.Part) {
				p.Hosts, p.Instances, p.Cores, p.Memory = 0, count, cores, p.Memory*models.Bytes(cores)/models.Bytes(below)
			})
		})
		if cores > 0 {
			return req, f.instead(req)
		}
	}
	return req, ""
}

func (f *forbidden) largestHost() (cores int) {
	for _, class := range f.snapshot.Inventory.Classes {
		if _, mayGoThere := f.clusters[class.SiteID]; mayGoThere {
			cores = max(cores, class.Cores)
		}
	}
	return cores
}

// withMoreCores is for a cluster that gives each core only so much memory.
func (f *forbidden) withMoreCores() (req models.Request, differs string) {
	asked := f.Parts[f.part]
	for cores := asked.Cores + 1; asked.Instances > 0 && asked.Memory > 0 && cores <= f.largestHost(); cores++ {
		if req = f.with(func(p *models.Part) { p.Cores = cores }); f.quoterOf(req) != nil {
			return req, f.instead(req)
		}
	}
	return req, ""
}

func (f *forbidden) wholeHosts() (req models.Request, differs string) {
	asked, largest := f.Parts[f.part], max(1, f.largestHost())
	if asked.Instances == 0 {
		return req, ""
	}
	req = f.with(func(p *models.Part) { p.Hosts, p.Instances, p.Tenancy = (p.Instances*p.Cores+largest-1)/largest, 0, "" })
	return req, f.instead(req)
}

func (f *forbidden) withoutGPUs() (req models.Request, differs string) {
	if asked := f.Parts[f.part]; asked.GPUs == 0 && asked.GPUModel == "" {
		return req, ""
	}
	return f.with(func(p *models.Part) { p.GPUs, p.GPUModel, p.Class = 0, "", "" }), "no GPUs"
}
