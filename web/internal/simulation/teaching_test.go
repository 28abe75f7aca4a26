package simulation

import (
	"github.com/berth-portal/berth/models"
)

// block is for a few members at once, some of whom share GPUs.
func block(w *world, req *models.Request) {
	part := at(w, req, pick(w, "north", "lab", "lab", "cloud", "cluster"))
	part.Tenancy, req.Each = "", &models.Share{Cores: pick(w, 1, 1, 2, 4)}
	req.Duration = w.minutes(10, 40)
	switch {
	case part.Site == "north" && w.chance(50):
		part.GPUs, req.Each.GPUs = 1, new(pick[models.GPUCount](w, 0.5, 1))
	case part.Site != "north":
		req.Application, req.OwnJobs = pick(w, "elastic", "batch", ""), part.Site == "cluster" && w.chance(30)
	}
}

func (w *world) takeSeat(p *process) error {
	b := w.someBooking((*models.Booking).IsBlock, models.Confirmed, models.Starting, models.Active)
	if b == nil {
		return errNoOccasion
	}
	req := models.Request{Details: models.Details{Inside: b.ID}}
	if w.chance(50) {
		req.Parts = []models.Part{{Instances: w.between(1, 2), Size: models.Size{Cores: 1}}}
	}
	if w.chance(30) {
		req.Start, req.Duration = max(w.now, b.Start).Add(w.minutes(0, 5)), w.minutes(2, 10)
	}
	c := w.communityOf(b)
	w.favourite = b.ID
	return w.book(p, pick(w, c.member, c.admin), req)
}

func confocal(w *world, req *models.Request) {
	req.Pools, req.Duration = map[string]int{"confocal": 1}, w.minutes(5, 30)
}

func (w *world) train(p *process) error {
	_, who := w.someone()
	if w.chance(10) {
		_, err := p.Instruments.Untrain(p.ctx, w.operator, "confocal", who.Email)
		return err
	}
	_, _, err := p.Instruments.Train(p.ctx, w.operator, "confocal", who.Email, pick(w, "", "", w.soon(240).String()))
	return err
}

func (w *world) checkIn(p *process) error {
	b := w.someBooking((*models.Booking).AwaitsCheckIn, models.Confirmed, models.Active)
	if b == nil {
		return errNoOccasion
	}
	return p.Instruments.CheckIn(p.ctx, w.keeper(b), b.ID)
}

// manage has north's operator move or cancel a booking there, which must not cost its owner more.
func (w *world) manage(p *process) error {
	manager := w.actor("manager")
	b := w.someBooking(func(b *models.Booking) bool { return b.IsAtSiteOf(manager) && b.Queue == nil }, models.Confirmed)
	if b == nil {
		return errNoOccasion
	}
	var after *models.Booking
	var err error
	if w.chance(50) {
		after, err = p.Bookings.Amend(p.ctx, manager, b.ID, models.Amendment{Start: new(w.soon(60)), Reason: "Repairs"})
	} else {
		after, err = p.Bookings.CancelBecause(p.ctx, manager, b.ID, models.ThisOne, "Repairs")
	}
	if err != nil {
		return err
	}
	if after.Cost > b.Cost || after.State == models.Cancelled && after.Cost > 0 {
		w.broken("booking %s cost %s, and costs %s since its site's operator changed it", b.ID, b.Cost, after.Cost)
	}
	delete(w.debts, b.ID)
	w.acknowledge(after)
	return nil
}
