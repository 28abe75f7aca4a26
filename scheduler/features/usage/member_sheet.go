package usage

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/sheet"
)

// standing is all that a row says of a member.
type standing struct {
	role  models.Role
	ends  models.Time
	quota models.Quota
}

func (b *communityState) standingOf(member *models.Member) standing {
	return standing{member.Role(), b.ends[member.ID], *b.quota(models.MemberQuota, member.ID)}
}

func poolColumn(pool string) string {
	return models.Limit{Measure: models.PoolAtOnce, Pool: pool}.Field()
}

// memberColumns are named as the fields of a quota's form. A name is only exported: it comes from the identity provider.
func (b *communityState) memberColumns() []sheet.Column {
	columns := []sheet.Column{
		{Name: "email", Required: true, Also: []string{"mail", "email address"}},
		{Name: "name"},
		{Name: "role"},
		{Name: "ends", Kind: sheet.Date},
		{Name: "cores", Kind: sheet.Number},
		{Name: "gpus", Kind: sheet.Number},
		{Name: "credits", Kind: sheet.Number},
		{Name: "core_hours", Kind: sheet.Number},
		{Name: "period"},
		{Name: "longest", Kind: sheet.Quantity},
		{Name: "ahead", Kind: sheet.Quantity},
		{Name: "open", Kind: sheet.Number},
		{Name: "approve_above_credits", Kind: sheet.Number},
		{Name: "approve_above_core_hours", Kind: sheet.Number},
		{Name: "approve_within", Kind: sheet.Quantity},
		{Name: "expires", Kind: sheet.Date},
	}
	for _, pool := range b.snapshot.Inventory.Pools {
		columns = append(columns, sheet.Column{Name: poolColumn(pool.Name), Kind: sheet.Number})
	}
	return columns
}

// cells leaves out what has no effect, so that two standings which bind alike compare equal.
// Times carry their offset, which also keeps a spreadsheet from rewriting them in its own locale.
func (s standing) cells(zone *time.Location) sheet.Cells {
	cells := sheet.Cells{"role": string(s.role)}
	if s.ends != 0 {
		cells["ends"] = s.ends.In(zone).Format(time.RFC3339)
	}
	for _, l := range s.quota.Each() {
		cells[l.Field()] = l.Amount(l.Most)
		if l.Measure == models.CreditsInPeriod || l.Measure == models.CoreTimeInPeriod {
			cells["period"] = string(l.Period())
		}
		if s.quota.Expires != 0 {
			cells["expires"] = s.quota.Expires.In(zone).Format(time.RFC3339)
		}
	}
	return cells
}

// cellReader reads a row's cells, where an empty or a wrong one is nil.
type cellReader struct {
	*sheet.Row
	cells sheet.Cells
}

func read[T any](r cellReader, column string, parse func(string) (T, error)) *T {
	text := r.cells[column]
	if text == "" {
		return nil
	}
	value, err := parse(text)
	if err != nil {
		r.Fail(column, "%.60q cannot be used: %s", text, err)
		return nil
	}
	return &value
}

func valueOr[T any](value *T, otherwise T) T {
	if value == nil {
		return otherwise
	}
	return *value
}

// readStanding keeps a member's role where the cell is empty.
func (b *communityState) readStanding(r cellReader, role models.Role, zone *time.Location) standing {
	moment := func(text string) (models.Time, error) { return models.ParseMoment(text, zone) }
	s := standing{role: valueOr(read(r, "role", parseRole), role), ends: valueOr(read(r, "ends", moment), 0)}
	s.quota = models.Quota{CommunityID: b.community.ID, Level: models.MemberQuota, Limits: models.Limits{
		Cores: read(r, "cores", parseCount), GPUs: read(r, "gpus", parseCount), Pools: map[string]int{},
		Credits: read(r, "credits", models.ParseCredits), CoreHours: read(r, "core_hours", parseCount), Period: valueOr(read(r, "period", parsePeriod), ""),
		Longest: read(r, "longest", models.ParseLength), Ahead: read(r, "ahead", models.ParseLength), Open: read(r, "open", parseCount),
		ApproveAboveCredits: read(r, "approve_above_credits", models.ParseCredits), ApproveAboveCoreHours: read(r, "approve_above_core_hours", parseCount),
		ApproveWithin: read(r, "approve_within", models.ParseLength),
	}}
	s.quota.Expires = valueOr(read(r, "expires", moment), 0)
	for _, pool := range b.snapshot.Inventory.Pools {
		if most := read(r, poolColumn(pool.Name), parseCount); most != nil {
			s.quota.Limits.Pools[pool.Name] = *most
		}
	}
	return s
}

func parseRole(text string) (models.Role, error) {
	if role := models.Role(strings.ToLower(text)); role == models.RoleMember || role == models.RoleAdmin {
		return role, nil
	}
	return "", errors.New("write member or admin")
}

func parsePeriod(text string) (models.Period, error) {
	period := models.Period(strings.ToLower(text))
	return period, checkPeriod(period)
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > greatest {
		return 0, errors.New("write a whole number from 0 up, without separators, or leave it empty for the default")
	}
	return n, nil
}

// MemberColumns names what a file of a community's members may have, for its admins.
func (s *Service) MemberColumns(ctx context.Context, actor models.Actor, name string) ([]string, error) {
	b, err := s.read(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	return sheet.Names(b.memberColumns()), nil
}

// ExportMembers gives the members by address, each with their own limits, as ImportMembers reads them.
func (s *Service) ExportMembers(ctx context.Context, actor models.Actor, name string, zone *time.Location) (*sheet.Table, error) {
	b, err := s.read(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	// A row could not name someone whose identity provider gave no address.
	named := slices.DeleteFunc(slices.Clone(b.members), func(m models.Member) bool { return m.Email == "" })
	table := sheet.OfCells(sheet.Names(b.memberColumns()), named, func(member *models.Member) sheet.Cells {
		cells := b.standingOf(member).cells(zone)
		cells["email"], cells["name"] = member.Email, member.Name
		return cells
	})
	return table, nil
}
