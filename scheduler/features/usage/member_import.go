package usage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/formats/sheet"
)

// maxEnrolments keeps an import's time under the calendar lock to seconds.
const maxEnrolments = 5000

// errDeclined leaves no trace of an import that was only to be previewed.
var errDeclined = errors.New("the import was not accepted")

// enrolment is a row that changes something.
type enrolment struct {
	row         *sheet.Row
	email, what string
	// member is nil for someone new.
	member        *models.Member
	before, after standing
	newQuota      bool
}

// ImportMembers invites or updates members by address, with their own limits, from CSV or a workbook: all of them,
// or none, and then it lists every fault by row. It removes nobody. Nothing is kept unless accept agrees to what would change.
func (s *Service) ImportMembers(ctx context.Context, actor models.Actor, name string, r io.Reader, zone *time.Location, accept func(*display.Import) bool) (*display.Import, error) {
	b, err := s.read(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	file, err := sheet.Read(r, b.memberColumns())
	if err != nil {
		return nil, err
	}
	result := &display.Import{Ignored: file.Ignored}
	err = s.write(ctx, actor, name, func(tx *calendar.Tx, b *communityState) (_ string, err error) {
		// The members are read again under the lock, since their roles may have changed.
		if b.members, err = tx.Members(ctx, b.community.ID); err != nil {
			return "", err
		}
		enrolments, err := b.enrolments(file, actor, zone)
		if err != nil {
			return "", err
		}
		for _, e := range enrolments {
			result.Changes = append(result.Changes, display.ImportChange{New: e.member == nil, Count: 1, Who: e.email, What: e.what})
		}
		result.Unchanged = len(file.Rows) - len(enrolments)
		if result.Excesses, err = b.excesses(ctx, tx, enrolments); err != nil {
			return "", err
		}
		result.Applied = len(enrolments) > 0 && accept(result)
		if !result.Applied {
			return "", errDeclined
		}
		for _, e := range enrolments {
			if err := b.enrol(ctx, tx, actor, e); err != nil {
				return "", err
			}
		}
		return "Imported " + models.Count(len(enrolments), "member") + " of " + name, tx.RoomFreed(ctx, tx.Now)
	})
	if err != nil && !errors.Is(err, errDeclined) {
		return nil, err
	}
	return result, nil
}

func (b *communityState) enrolments(file *sheet.File, actor models.Actor, zone *time.Location) ([]enrolment, error) {
	members, rows, columns := map[string]*models.Member{}, map[string]int{}, b.memberColumns()
	for i, member := range b.members {
		members[member.Email] = &b.members[i]
	}
	delete(members, "")
	var enrolments []enrolment
	for _, row := range file.Rows {
		if row.Cells == nil {
			continue
		}
		e := enrolment{row: row, email: addressIn(row, members, rows), before: standing{role: models.RoleMember}}
		var stored sheet.Cells
		e.member = members[e.email]
		if e.member != nil {
			e.before = b.standingOf(e.member)
			stored = e.before.cells(zone)
		}
		e.after = b.readStanding(cellReader{row, row.Cells.Over(stored)}, e.before.role, zone)
		e.newQuota = sheet.Differences(columns, standing{quota: e.before.quota}.cells(zone), standing{quota: e.after.quota}.cells(zone)) != ""
		e.what = sheet.Differences(columns, stored, e.after.cells(zone))
		if e.what == "" {
			continue
		}
		if len(enrolments) == maxEnrolments {
			return nil, models.InvalidField("", "the file adds or changes more than %d members: split it", maxEnrolments)
		}
		b.checkEnrolment(e, actor)
		enrolments = append(enrolments, e)
	}
	b.keepAnAdmin(enrolments, actor)
	return enrolments, file.Err()
}

// addressIn reads a row's address, which must be new to rows.
func addressIn(row *sheet.Row, members map[string]*models.Member, rows map[string]int) string {
	text := row.Cells["email"]
	email, err := models.ParseEmail(text)
	if members[text] != nil { // A stored address has lost any quotes that it needs to be read again.
		email, err = text, nil
	}
	switch first := rows[email]; {
	case err != nil:
		row.Fail("email", "%.60q cannot be used: %s", text, err)
	case first != 0:
		row.Fail("email", "%s is in row %d too: keep one of them", email, first)
	default:
		rows[email] = row.Number
	}
	return email
}

// checkEnrolment judges only what changes, so that a limit which has expired, or is above a lowered one, may stay.
func (b *communityState) checkEnrolment(e enrolment, actor models.Actor) {
	if e.member != nil && e.after.role != e.before.role {
		if err := access.CheckRoleChange(*e.member); err != nil {
			e.row.Fail("role", "%s", err)
		}
	}
	if e.after.ends != e.before.ends && e.after.ends != 0 {
		if e.after.ends <= b.now {
			e.row.Fail("ends", "this has passed: write a later time, or leave it empty")
		} else if e.member != nil && e.member.ID == actor.ID && !actor.IsOperator() {
			e.row.Fail("ends", "%s", askAnotherAdmin)
		}
	}
	if e.newQuota && len(e.after.quota.Each()) > 0 {
		invalid, _ := errors.AsType[models.Invalid](b.check(&e.after.quota))
		for _, problem := range invalid {
			e.row.Fail(problem.Field, "%s", problem.Message)
		}
	}
}

// keepAnAdmin stops a community from locking itself out. An operator can always let it back in.
func (b *communityState) keepAnAdmin(enrolments []enrolment, actor models.Actor) {
	admins := map[*models.Member]bool{}
	for i := range b.members {
		admins[&b.members[i]] = b.members[i].IsAdmin(b.now)
	}
	var last *sheet.Row
	for _, e := range enrolments {
		ended := e.after.ends != 0 && e.after.ends <= b.now
		switch {
		case e.after.role != models.RoleAdmin && e.before.role == models.RoleAdmin:
			admins[e.member], last = false, e.row
		case e.after.role == models.RoleAdmin && !ended && (e.member == nil || !e.member.Suspended):
			admins[e.member] = true
		}
	}
	if last != nil && !actor.IsOperator() && !slices.Contains(slices.Collect(maps.Values(admins)), true) {
		last.Fail("role", "%s would be left with no admin: make someone else one", b.community.Name)
	}
}

// excesses lists the bookings that the new limits and ends leave over.
func (b *communityState) excesses(ctx context.Context, tx *calendar.Tx, enrolments []enrolment) ([]models.Excess, error) {
	uses := map[models.ID][]*models.Use{}
	for use := range b.Uses(models.Span{End: models.Forever}) {
		uses[use.PersonID] = append(uses[use.PersonID], use)
	}
	over, shared := map[*models.Use]bool{}, *b.quota(models.DefaultQuota, 0)
	for _, e := range enrolments {
		if e.member == nil || uses[e.member.ID] == nil {
			continue
		}
		person := e.member.ID
		e.after.quota.PersonID = person
		if e.newQuota {
			b.markOver(over, uses[person], shared, e.after.quota)
		}
		for _, use := range uses[person] {
			if e.after.ends != e.before.ends && e.after.ends != 0 && use.End > e.after.ends {
				over[use] = true
			}
		}
	}
	if len(over) == 0 {
		return nil, nil
	}
	bookings, err := soonest(ctx, tx.Store, slices.Collect(maps.Keys(over)))
	return []models.Excess{{What: models.Count(len(over), "booking") + " over the new limits, or after a membership ends", Bookings: bookings}}, err
}

func (b *communityState) enrol(ctx context.Context, tx *calendar.Tx, actor models.Actor, e enrolment) error {
	community := b.community
	person, err := e.writeRole(ctx, tx, community.ID)
	if err == nil && e.after.ends != e.before.ends {
		err = tx.SetMembershipEnd(ctx, community.ID, person, e.after.ends)
	}
	// Someone who comes back may have left an exception behind, which the row replaces.
	if err == nil && (e.newQuota || e.member == nil && b.quota(models.MemberQuota, person).ID != 0) {
		q := e.after.quota
		q.PersonID, q.SetBy, q.SetAt = person, actor.Label(), tx.Now
		err = tx.PutQuota(ctx, q)
	}
	if err != nil {
		return err
	}
	format := "Changed %s in %s: %s"
	if e.member == nil {
		format = "Invited %s to %s: %s"
	}
	return b.log(ctx, tx, actor, fmt.Sprintf(format, e.email, community.Name, e.what))
}

func (e enrolment) writeRole(ctx context.Context, tx *calendar.Tx, community models.ID) (models.ID, error) {
	switch {
	case e.member == nil:
		person, err := tx.PersonByEmail(ctx, e.email)
		if err != nil {
			return 0, err
		}
		return person.ID, access.Admit(ctx, tx.Store, community, person.ID, e.after.role)
	case e.after.role != e.before.role:
		return e.member.ID, access.SetRole(ctx, tx.Store, community, *e.member, e.after.role)
	}
	return e.member.ID, nil
}
