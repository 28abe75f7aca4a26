package handlers

import (
	"context"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

// addSites sets the sites side by side where the request, or the member, calls for that. Otherwise it is only offered, since it takes a search for each.
func (p BookingPages) addSites(ctx context.Context, actor models.Actor, view *views.Book, f *requestForm) error {
	open := slices.ContainsFunc(f.request.Parts, func(part models.Part) bool { return part.Site == "" })
	if !open || f.request.Repeat != nil || len(view.Choices.Sites) < 2 || view.Offers == nil && !view.Refused {
		return nil
	}
	view.MayCompare = !f.request.WeighsSites() && !f.Values.Has("compare")
	if view.MayCompare {
		return nil
	}
	sites, err := p.Bookings.Compare(ctx, actor, f.request)
	for _, site := range sites {
		row := views.SiteOfferForm{Site: site.Site, Why: site.Why}
		if site.Offer != nil {
			row.Form = &offerFormsOf([]models.Offer{*site.Offer})[0]
		}
		view.Sites = append(view.Sites, row)
	}
	return err
}

// readDatasets takes ticked boxes and typed lists alike.
func (f *requestForm) readDatasets(field string) []string {
	names := listedName.FindAllString(strings.Join(f.Values[field], " "), -1)
	if names != nil {
		f.Values.Set(field, strings.Join(names, ", "))
	}
	return names
}
