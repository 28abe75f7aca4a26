package quote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

// enclosure is the block that an order is inside.
type enclosure struct {
	*models.Booking
	// room is its calendar, without the booking that is being changed.
	room *plan.Snapshot
	// own are the holds of the owner's other seats there.
	own []models.Hold
	// kept numbers the holds that are put in the room before they are stored.
	kept models.ID
}

func checkSeat(invalid *models.Invalid, req models.Request) {
	if req.Inside != 0 && (req.Queued || req.Urgent || req.Window != models.Span{} || req.Repeat != nil || req.After != nil) {
		invalid.Add("inside", "a booking inside a block starts now or at a fixed time, once, and depends on nothing; leave the rest out")
	}
	for i, part := range req.Parts {
		if part.PerGPU != 0 && req.Inside == 0 {
			invalid.Add(fmt.Sprintf("parts[%d].gpus", i), "only a booking inside a block can have a part of a GPU; use a whole number")
		}
	}
}

// openBlock reads one that the actor can book inside.
func openBlock(ctx context.Context, view View, actor models.Actor, id models.ID) (*models.Booking, error) {
	block, err := view.BookingWithHolds(ctx, id)
	switch {
	case errors.Is(err, models.ErrNotFound), err == nil && !block.VisibleTo(actor):
		return nil, fmt.Errorf("%w: none of your communities has a block %s; ask its owner for the link that makes you a member", models.ErrForbidden, id)
	case err != nil:
		return nil, err
	case !block.IsBlock():
		return nil, models.InvalidField("inside", "“%s” is not a block; give the number of a booking that has a share for each member", block.Name)
	case block.State == models.Pending:
		return nil, models.Conflictf("“%s” still waits for approval; try again once it has that", block.Name)
	case !block.Cancellable() || block.End <= view.Now():
		return nil, models.Conflictf("“%s” is over or was called off; choose another block, or book outside it", block.Name)
	}
	return block, nil
}

// completeSeat fills in what a request inside a block leaves out: from now, until its end, all of one's share, and what its owner chose to run.
func completeSeat(ctx context.Context, view View, actor models.Actor, req models.Request) (models.Request, error) {
	block, err := openBlock(ctx, view, actor, req.Inside)
	if err != nil {
		return req, err
	}
	contract, err := view.Contract(ctx, block.ContractID)
	if err != nil {
		return req, err
	}
	now := view.Now()
	req.Contract, req.Name = contract.Name, cmp.Or(req.Name, block.Name)
	if isNow := req.Start <= now && req.Start >= now.Add(-pastTolerance); req.Start == 0 || isNow && block.Start <= now.Add(models.DoorsOpen) {
		// One who asks for the rest of the block has counted from a moment ago.
		if isNow && req.Start.Add(req.Duration) <= block.End {
			req.Duration = min(req.Duration, models.Seconds(block.End-max(now, block.Start)))
		}
		req.Start = max(now, block.Start)
	}
	req.Duration = cmp.Or(req.Duration, models.Seconds(max(1, block.End-req.Start)))
	if len(req.Parts)+len(req.Pools) == 0 {
		req.Parts = []models.Part{usualSeat(view.Snapshot().Inventory, block)}
	}
	req.Parts = likeBlock(block, req.Parts)
	if !req.HasProgram() && block.HasProgram() && len(req.Parts) > 0 {
		return req, inherit(ctx, view, actor, &req, block)
	}
	return req, nil
}

// usualSeat is a whole share, or as much of one as a single host of the block has.
func usualSeat(inv *models.Inventory, block *models.Booking) models.Part {
	var most models.Size
	for _, size := range inv.SizesHeld(block.Current()) {
		most = models.Size{Cores: max(most.Cores, size.Cores), Memory: max(most.Memory, size.Memory), GPUs: max(most.GPUs, size.GPUs)}
	}
	part := block.Each.Instance()
	part.Cores, part.Memory, part.GPUs = min(part.Cores, most.Cores), min(part.Memory, most.Memory), min(part.GPUs, most.GPUs)
	return part
}

// likeBlock gives parts the block's image and datasets, its unit of a GPU, and the memory that goes with their cores.
func likeBlock(block *models.Booking, parts []models.Part) []models.Part {
	parts = slices.Clone(parts)
	for i := range parts {
		p := &parts[i]
		like := cmp.Or(models.Find(block.Parts, func(of *models.Part) bool { return of.Site == p.Site }), &block.Parts[0])
		if p.Hosts == 0 {
			p.Instances = cmp.Or(p.Instances, 1)
		}
		p.Image = cmp.Or(p.Image, like.Image)
		if p.Datasets == nil {
			p.Datasets = like.Datasets
		}
		if perGPU := block.Each.PerGPU(); perGPU > 0 {
			p.PerGPU = min(p.PerGPU, perGPU)
		}
		if p.Instances > 0 && p.Memory == 0 {
			p.Memory = block.Each.Memory * models.Bytes(max(1, p.Cores)) / models.Bytes(max(1, block.Each.Cores, p.Instances*p.Cores))
		}
	}
	return parts
}

// inherit gives a request what its block's owner chose to run. Their lines would run as the member, who must have accepted them.
func inherit(ctx context.Context, view View, actor models.Actor, req *models.Request, block *models.Booking) error {
	if req.Run.DependsOnMember() || len(req.Run.Parameters) > 0 {
		return models.InvalidField("application", "to use a set-up of your own, name the application too; or leave all of it out, and get the block's")
	}
	accepted, err := HasAccepted(ctx, view, actor.ID, block)
	if err != nil {
		return err
	}
	if !accepted && req.Accept != block.ProgramDigest() {
		return models.InvalidField("accept", "the set-up of “%s” would run as you, and is new to you or has changed; read it on the block's page, and accept it", block.Name)
	}
	req.Application, req.Run = block.Application, block.Run
	return nil
}

// HasAccepted reports whether a block has nothing for a member to accept, or only what they ran the last time.
func HasAccepted(ctx context.Context, view BookingReader, member models.ID, block *models.Booking) (bool, error) {
	if !block.NeedsAccepting() {
		return true, nil
	}
	last, err := view.LastSeat(ctx, block.CommunityID, member)
	if errors.Is(err, models.ErrNotFound) {
		return false, nil
	}
	return err == nil && last.ProgramDigest() == block.ProgramDigest(), err
}

// enter reads the block that the order is inside, if any, and takes that block's terms: it has been paid for, and counted.
func (o *Order) enter(ctx context.Context, view View) (err error) {
	if o.Inside == 0 {
		return nil
	}
	in := new(enclosure)
	if o.changing == nil {
		in.Booking, err = openBlock(ctx, view, o.asker, o.Inside)
	} else {
		in.Booking, err = view.BookingWithHolds(ctx, o.Inside)
	}
	if err != nil {
		return err
	}
	seats, err := view.SeatHolds(ctx, in.ID, 0, view.Now())
	if err != nil {
		return err
	}
	if in.own, err = view.SeatHolds(ctx, in.ID, o.owner, view.Now()); err != nil {
		return err
	}
	isReplaced := func(h models.Hold) bool { return h.Vacated || o.changing != nil && h.BookingID == o.changing.ID }
	in.room, in.own = view.Snapshot().Inside(in.Booking, slices.DeleteFunc(seats, isReplaced)), slices.DeleteFunc(in.own, isReplaced)
	o.takeTermsOf(in)
	return nil
}

func (o *Order) takeTermsOf(in *enclosure) {
	free := *o.contract
	free.Prices, free.Guarantees, free.Hours, free.Standing = models.Prices{}, models.Guarantees{}, models.Hours{}, models.InForce
	free.Period, free.Budget = models.Span{End: in.End}, nil
	o.block, o.terms = in, terms{contract: &free, reach: in.End, logins: o.logins}
}

// admitSeat refuses what is outside the block, or more than a share.
func (g gate) admitSeat(invalid *models.Invalid) {
	in, hasBegun := g.block, g.changing != nil && g.changing.State.Underway()
	switch {
	case g.Start < in.Start && !hasBegun:
		invalid.Add("start", "“%s” begins at %s; choose a time from then on, or leave the start out", in.Name, in.Start)
	case g.Start.Add(g.Duration) > in.End:
		invalid.Add("duration", "“%s” ends at %s, and so must everything inside it; book less time, or ask its owner to extend it", in.Name, in.End)
	case g.changing == nil && len(slices.CompactFunc(slices.Clone(in.own), func(a, b models.Hold) bool { return a.BookingID == b.BookingID })) >= models.MaxSeatsEach:
		invalid.Add("inside", "you have %d bookings inside “%s”, which is the most; end one first", models.MaxSeatsEach, in.Name)
	}
	var asked models.Size
	for i, part := range g.Parts {
		asked = asked.Plus(part.Times(part.Hosts + part.Instances))
		if why := in.whyNot(part); why != "" {
			invalid.Add(fmt.Sprintf("parts[%d]", i), "%s", why)
		}
	}
	for _, limit := range in.caps() {
		if limit.of(asked) > limit.most && *invalid == nil {
			invalid.Add("parts", "%s", in.overShare())
		}
	}
}

func (in *enclosure) overShare() string {
	return fmt.Sprintf("your share of “%s” is %s; ask for no more than that", in.Name, in.Each)
}

func (in *enclosure) whyNot(part models.Part) string {
	hasInstances := func(p models.Part) bool { return p.Instances > 0 }
	supplies := func(p models.Part) bool {
		return p.Image == part.Image && !slices.ContainsFunc(part.Datasets, func(name string) bool { return !slices.Contains(p.Datasets, name) })
	}
	switch {
	case part.GPUs > 0 && in.Each.PerGPU() > 0 && part.PerGPU != in.Each.PerGPU():
		return in.overShare()
	case part.PerGPU > 0 && in.Each.PerGPU() == 0:
		return fmt.Sprintf("“%s” shares out whole GPUs; use a whole number", in.Name)
	case part.Tenancy == models.Dedicated, part.WholeHosts() > 0 && slices.ContainsFunc(in.Parts, hasInstances):
		return fmt.Sprintf("“%s” has no hosts or cores that you could have to yourself; ask for shared instances", in.Name)
	case !slices.ContainsFunc(in.Parts, supplies):
		return fmt.Sprintf("only the image and the datasets of “%s” are there; leave yours out", in.Name)
	}
	return ""
}

// shareCap is one of the things that a share caps.
type shareCap struct {
	what  string
	most  int
	of    func(models.Size) int
	write func(int) string
}

func (in *enclosure) caps() (caps []shareCap) {
	if in.Each.Cores > 0 {
		caps = append(caps, shareCap{"cores", in.Each.Cores, func(s models.Size) int { return s.Cores }, strconv.Itoa})
	}
	if in.Each.Memory > 0 {
		caps = append(caps, shareCap{"memory", int(in.Each.Memory), func(s models.Size) int { return int(s.Memory) }, func(n int) string { return models.Bytes(n).String() }})
	}
	if in.Each.GPUs != nil {
		write := func(n int) string {
			return models.Part{Size: models.Size{GPUs: n}, PerGPU: in.Each.PerGPU()}.GPUCount().String()
		}
		caps = append(caps, shareCap{"GPUs", in.Each.Instance().GPUs, func(s models.Size) int { return s.GPUs }, write})
	}
	return caps
}

// sizeOf adds up what some of the seats' holds have.
func (in *enclosure) sizeOf(holds ...models.Hold) (all models.Size) {
	holds = slices.DeleteFunc(slices.Clone(holds), func(h models.Hold) bool { return !in.room.HasHostsOf(h) })
	for _, size := range in.room.Inventory.SizesHeld(holds) {
		all = all.Plus(size)
	}
	return all
}

// judgeShare holds a seat, with its owner's others, to one share.
func (g gate) judgeShare(o *obstacles, offer *models.Offer) {
	in := g.block
	if in == nil {
		return
	}
	size := models.Size{Cores: offer.Cores, Memory: offer.Memory, GPUs: offer.GPUs}
	if offer.Parts == nil {
		size = in.sizeOf(g.changing.Current()...)
	}
	span := models.Span{Start: max(g.now, offer.Start.Add(-g.lead(offer))), End: offer.End}
	for _, limit := range in.caps() {
		load, needed := timeline.New(), limit.of(size)
		for _, h := range in.own {
			load.Add(h.Span, limit.of(in.sizeOf(h)))
		}
		above, breaks := load.Above(span, limit.most-needed)
		if needed > limit.most {
			above, breaks = models.Span{End: models.Forever}, true
		}
		if breaks {
			o.add(models.Shortage{
				What: limit.what + " in your share", Needed: limit.write(needed), Free: limit.write(max(0, limit.most-load.Peak(span))), Span: above,
				Limit: fmt.Sprintf("each member of “%s” may use %s at once", in.Name, in.Each),
			}, min(models.Forever, above.End.Add(g.lead(offer))))
		}
	}
}

// keepInside lets a seat's application start up within its block, and takes that time off an end which would then be too late.
func (q *Quoter) keepInside() {
	if q.block == nil {
		return
	}
	if first := q.block.Start.Add(q.recipe.Startup); q.Start < first {
		q.Start, q.unhurried = first, true
		q.demand = q.demand.WithStartup(q.startup)
	}
	q.Duration = max(1, min(q.Duration, models.Seconds(q.block.End-q.Start)))
	q.demand.Length = q.Duration
}

// marked gives the planner's edit with its new holds inside the order's block, if it has one.
func (o *Order) marked(edit models.Edit) models.Edit {
	for i := range edit.Put {
		if h := &edit.Put[i]; h.BookingID == 0 {
			h.BlockID = o.Inside
		}
	}
	return edit
}
