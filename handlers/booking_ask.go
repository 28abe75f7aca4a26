package handlers

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

// ask shows the booking form, and answers it once the address says anything about time.
func (p BookingPages) ask(c echo.Context) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	view, err := p.choices(ctx, actor)
	if err != nil {
		return err
	}
	if err := p.fillAgain(ctx, actor, r); err != nil {
		return err
	}
	view.Script = fillFromScript(r)
	asked := !r.Values.Has("add") && slices.ContainsFunc([]string{"duration", "when", "start", "latest_end"}, r.Values.Has)
	fillDefaults(r, view)
	f := readRequest(r, views.ViewerOf(ctx).Now)
	if !asked || actor.Communities() == nil && f.request.For == "" {
		f.Invalid = nil
		return p.renderForm(c, view, f, nil, nil)
	}
	offers, err := p.offers(ctx, actor, f.request)
	if lacksOnlyUnaskedAnswers(err, r) {
		err = nil
	}
	return p.renderForm(c, view, f, offers, err)
}

// lacksOnlyUnaskedAnswers spares someone who has just chosen an instrument being blamed for questions that they have yet to see.
func lacksOnlyUnaskedAnswers(err error, r *form.Reader) bool {
	invalid, is := errors.AsType[models.Invalid](err)
	return is && !slices.ContainsFunc(invalid, func(e models.FieldError) bool {
		return !strings.HasPrefix(e.Field, views.AnswerField("")) || r.Values.Has(e.Field)
	})
}

// offers treats a fixed time, or urgency, as a question of its own, which has one answer or a refusal.
func (p BookingPages) offers(ctx context.Context, actor models.Actor, req models.Request) ([]models.Offer, error) {
	if req.Start == 0 && !req.Urgent {
		actor.TimeZone = views.ViewerOf(ctx).Zone.String() // Later slots are offered at round hours there.
		return p.Bookings.Offers(ctx, actor, req)
	}
	offer, err := p.Bookings.Quote(ctx, actor, req)
	if err != nil {
		return nil, err
	}
	return []models.Offer{*offer}, nil
}

func (p BookingPages) choices(ctx context.Context, actor models.Actor) (view views.Book, err error) {
	if view.Choices, err = p.Agenda.Choices(ctx, actor); err != nil {
		return view, err
	}
	if view.Contracts, err = p.Contracts.List(ctx, actor); err != nil {
		return view, err
	}
	if view.Contracts, err = p.Bookings.Usable(ctx, actor, view.Contracts); err != nil {
		return view, err
	}
	if view.SetUps, err = p.Sessions.SetUps(ctx, actor); err != nil {
		return view, err
	}
	view.Applications, err = p.Sessions.Applications(ctx, actor)
	return view, err
}

// fillDefaults completes a link. A field that was sent empty stays so.
func fillDefaults(r *form.Reader, view views.Book) {
	defaults := map[string]string{"what": views.What{}.String(), "count": "1", "duration": "1 h"}
	if inv := view.Choices; len(inv.Classes) == 0 && len(inv.Pools) > 0 {
		defaults["what"] = views.What{Pool: inv.Pools[0].Name}.String()
	}
	if r.Values.Has("inside") {
		defaults["duration"] = ""
	}
	for _, community := range slices.Backward(view.Choices.Communities) {
		if named := r.Values.Get("community"); named != "" && named != community.Name {
			continue
		}
		for _, contract := range view.Contracts {
			if contract.CommunityID == community.ID && (contract.Default || defaults["contract"] == "") {
				defaults["contract"] = contract.Name
			}
		}
	}
	setDefaults(r, defaults)
	// A contract that can only queue is not asked for anything else.
	for _, contract := range view.Contracts {
		onlyQueues := slices.Equal(view.Choices.RulesOf(contract.Tier).Timings, []models.Timing{models.BestEffort})
		if onlyQueues && contract.Name == r.Values.Get("contract") && !slices.ContainsFunc([]string{"when", "start", "latest_end"}, r.Values.Has) {
			r.Values.Set("when", views.WhenQueued)
		}
	}
	// A saved set-up fills in what has not been typed.
	for _, saved := range view.SetUps {
		if saved.ID.String() == r.Values.Get("saved") {
			r.Values.Set("setup", cmp.Or(strings.TrimSpace(r.Values.Get("setup")), saved.Lines))
			r.Values.Set("directory", cmp.Or(r.Values.Get("directory"), saved.Directory))
		}
	}
}

func setDefaults(r *form.Reader, defaults map[string]string) {
	for name, value := range defaults {
		if !r.Values.Has(name) {
			r.Values.Set(name, value)
		}
	}
}

// renderForm shows the form with the service's answer: offers, a refusal or messages at its fields.
func (p BookingPages) renderForm(c echo.Context, view views.Book, f *requestForm, offers []models.Offer, answer error) error {
	ctx, actor := caller(c)
	refusal, refused := errors.AsType[*models.Refusal](answer)
	if answer != nil && !refused && !f.rejected(answer) {
		return answer
	}
	status := answerStatus(c, f.Reader, refused)
	if view.WaitTerms.Invalid != nil {
		status = http.StatusUnprocessableEntity
	}
	switch {
	case f.Err() != nil:
	case refused:
		view.Refused, view.Shortages, view.Offers = true, refusal.Shortages, offerFormsOf(refusal.Alternatives)
		view.Occurrences = refusal.Occurrences
		if refusal.Never != nil {
			break // No room that appears would help.
		}
		var err error
		if view.Wait, err = p.offerWait(ctx, actor, f.request); err != nil {
			return err
		}
	case offers != nil:
		view.Offers, view.Occurrences = offerFormsOf(offers), offers[0].Occurrences
	default:
		var err error
		if view.Capacity, err = weekAhead(ctx, actor, p.Agenda); err != nil {
			return err
		}
	}
	// A second part is always on offer. "Add another part" asks for one beyond those that were shown.
	shown := max(f.lastPart, 2)
	for f.Values.Has("add") && f.Values.Has("what"+partSuffix(shown)) {
		shown++
	}
	for number := 2; number <= min(shown, models.MaxParts); number++ {
		view.Parts = append(view.Parts, partSuffix(number))
	}
	view.Form = f.Form
	if err := p.addSites(ctx, actor, &view, f); err != nil {
		return err
	}
	if err := p.addTerms(ctx, actor, &view, f); err != nil {
		return err
	}
	return page.Render(c, status, views.BookPage(view))
}

// answerStatus counts a refusal as a failure only where something was to be changed.
func answerStatus(c echo.Context, r *form.Reader, refused bool) int {
	switch {
	case r.Err() != nil:
		return http.StatusUnprocessableEntity
	case refused && c.Request().Method == http.MethodPost:
		return http.StatusConflict
	}
	return http.StatusOK
}

// offerFormsOf binds each offer to its price.
func offerFormsOf(offers []models.Offer) []views.OfferForm {
	var slots []views.OfferForm
	for _, offer := range offers {
		fields := requestValues(offer.Request)
		if offer.AtOnce && !offer.Request.Urgent {
			fields.Set(soonestField, "Right away")
		}
		fields.Set("max_cost", offer.Cost.String())
		slots = append(slots, views.OfferForm{Offer: offer, Fields: fields})
	}
	return slots
}
