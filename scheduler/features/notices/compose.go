package notices

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/features/feeds"
	"github.com/berth-portal/berth/scheduler/formats/icalendar"
)

const (
	// A reader's notices become one mail once none has come for a pause, or the first has waited for some pauses.
	pause         models.Seconds = 20
	pressingPause models.Seconds = 4
	mostPauses                   = 6

	// A mail lists so many notices, and bookings, and counts the rest. Its calendar has as much as a feed.
	maxListed  = 25
	maxEntries = 2000

	demoSender = "berth@example.org"
)

// compose makes one mail for each reader whose burst of notices is over.
func (s *Service) compose(ctx context.Context) error {
	waiting, err := s.Store.Unmailed(ctx)
	if err != nil {
		return err
	}
	invitations := feeds.New(s.Store, s.Calendar).Invitations()
	for _, r := range ripe(waiting, s.Calendar.Now()) {
		if ctx.Err() == nil {
			err = errors.Join(err, s.composeFor(ctx, r, invitations))
		}
	}
	return err
}

func ripe(waiting []store.Unmailed, now models.Time) (readers []reader) {
	type burst struct {
		oldest, newest models.Time
		pause          models.Seconds
	}
	bursts := map[reader]burst{}
	for _, w := range waiting {
		r := reader{w.PersonID, w.Address}
		b, known := bursts[r]
		if !known {
			readers, b = append(readers, r), burst{w.Oldest, w.Newest, pause}
		}
		if w.Kind.Topic().Pressing {
			b.pause = pressingPause
		}
		bursts[r] = burst{min(b.oldest, w.Oldest), max(b.newest, w.Newest), b.pause}
	}
	return slices.DeleteFunc(readers, func(r reader) bool {
		b := bursts[r]
		return now < b.newest.Add(b.pause) && now < b.oldest.Add(mostPauses*b.pause)
	})
}

func (s *Service) composeFor(ctx context.Context, r reader, invitations *feeds.Invitations) error {
	notices, err := s.Store.UnmailedNotices(ctx, r.person, r.address)
	if err != nil || len(notices) == 0 {
		return err
	}
	mail, err := s.draft(ctx, r, notices, invitations)
	if err != nil {
		return err
	}
	return s.once(ctx, func(tx *store.Store) error {
		if err := tx.MarkMailed(ctx, mapped(notices, func(n models.Notice) models.ID { return n.ID })); err != nil || mail == nil {
			return err
		}
		if r.person != 0 {
			mail.Body += "Choose what Berth sends you: " + s.PublicURL + "/notices/choices\n"
		} else if guest, err := tx.Guest(ctx, r.address); err != nil || guest.Declined {
			return err
		} else {
			mail.DeclineURL = s.PublicURL + models.DeclinePath + guest.Secret
			mail.Body += "A user of Berth at " + s.PublicURL + " added your address to a booking.\nTo get no more mail from it: " + mail.DeclineURL + "\n"
		}
		if s.Demo {
			mail.SentAt = mail.At
		}
		if err := tx.AddMail(ctx, mail); err != nil {
			return err
		}
		return tx.WakeDuty(ctx, models.DutyMail, mail.At)
	})
}

// draft gives the mail without its footer, or nil if there is nowhere to send one.
func (s *Service) draft(ctx context.Context, r reader, notices []models.Notice, invitations *feeds.Invitations) (_ *models.Mail, err error) {
	if !s.Mails() {
		return nil, nil
	}
	now, to := s.Calendar.Now(), models.Actor{Person: models.Person{Email: r.address}}
	if r.person != 0 {
		if to, err = s.Store.Actor(ctx, r.person); err != nil || to.Email == "" {
			return nil, err
		}
	}
	to = to.At(now)
	var ids []models.ID
	for _, n := range notices {
		ids = append(ids, n.Bookings...)
	}
	ids = distinct(ids)
	// Invitations are of the bookings as they now are, so that a burst of changes ends in the right one.
	entries, zone, err := invitations.For(ctx, to, ids[max(0, len(ids)-maxEntries):])
	if err != nil {
		return nil, err
	}
	snapshot, err := s.Calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	notices, zone = withoutEchoes(notices), cmp.Or(to.TimeZone, zone, commonestZone(snapshot.Inventory.Sites))
	from := demoSender
	if s.Sender != nil {
		from = s.Sender.From()
	}
	return &models.Mail{
		At: now, Due: now, Key: rand.Text(), PersonID: r.person, Address: to.Email, Subject: subjectOf(notices),
		Body: s.bodyOf(notices, entries, models.Zone(zone)), Invitations: icalendar.Invitations(s.PublicURL, from, to.Email, entries),
	}, nil
}

// commonestZone stands in for the browser's, which is what pages show to someone who has chosen none.
func commonestZone(sites []models.Site) (zone string) {
	counts := map[string]int{}
	for _, site := range sites {
		counts[site.TimeZone]++
		if counts[site.TimeZone] > counts[zone] {
			zone = site.TimeZone
		}
	}
	return zone
}

// withoutEchoes spares someone who has just been added to a booking the news of how it was set up.
func withoutEchoes(notices []models.Notice) []models.Notice {
	shared := slices.DeleteFunc(slices.Clone(notices), func(n models.Notice) bool { return n.Kind != models.NoticeShared })
	return slices.DeleteFunc(slices.Clone(notices), func(n models.Notice) bool {
		return (n.Kind == models.NoticeConfirmed || n.Kind == models.NoticeMoved) && slices.ContainsFunc(shared, func(added models.Notice) bool {
			return added.ID < n.ID && added.Span == n.Span && slices.Equal(distinct(added.Bookings), n.Bookings)
		})
	})
}

// subjectOf is the latest notice's, or the latest pressing one's, on one line.
func subjectOf(notices []models.Notice) string {
	lead := notices[0]
	for _, n := range notices {
		if n.Kind.Topic().Pressing || !lead.Kind.Topic().Pressing {
			lead = n
		}
	}
	subject := strings.Join(strings.FieldsFunc(lead.Subject, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if len(notices) > 1 {
		subject += fmt.Sprintf(" (and %s)", models.Count(len(notices)-1, "other notice"))
	}
	return subject
}

func (s *Service) bodyOf(notices []models.Notice, entries []models.FeedEntry, zone *time.Location) string {
	var paragraphs []string
	paragraph := func(lines ...string) {
		paragraphs = append(paragraphs, strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n"))
	}
	if earlier := len(notices) - maxListed; earlier > 0 {
		paragraph(fmt.Sprintf("These are the latest of %d notices.", len(notices)))
		notices = notices[earlier:]
	}
	described := lastAbout(notices, entries)
	for i, n := range notices {
		if n.Link != "" {
			n.Link = s.PublicURL + n.Link
		}
		paragraph(n.Subject, spanText(n.Span, zone), n.Text, n.Link)
		if i == described {
			paragraph(entries[0].Description)
		}
	}
	if len(entries) > 1 {
		lines := []string{"These are attached, for your calendar:"}
		for _, entry := range entries[:min(len(entries), maxListed)] {
			lines = append(lines, "- "+spanText(entry.Span, zone)+": "+entry.Title)
		}
		if len(entries) > maxListed {
			lines = append(lines, fmt.Sprintf("- and %d more", len(entries)-maxListed))
		}
		paragraph(lines...)
	}
	return strings.Join(paragraphs, "\n\n") + "\n\n-- \n"
}

// lastAbout gives the index of the notice under which the entries' description belongs, or -1 if they do not share one.
// A series has one description, and it may hold the meeting link.
func lastAbout(notices []models.Notice, entries []models.FeedEntry) int {
	if len(entries) == 0 || slices.ContainsFunc(entries, func(e models.FeedEntry) bool { return e.Cancelled || e.Description != entries[0].Description }) {
		return -1
	}
	for i, n := range slices.Backward(notices) {
		if len(n.Bookings) > 0 {
			return i
		}
	}
	return -1
}

func spanText(span models.Span, zone *time.Location) string {
	if span.Start == 0 {
		return ""
	}
	const whole = "Mon 2 Jan 2006, 15:04"
	start, end, layout := span.Start.In(zone), span.End.In(zone), whole
	if start.Format(time.DateOnly) == end.Format(time.DateOnly) {
		layout = "15:04"
	}
	return fmt.Sprintf("%s to %s (%s)", start.Format(whole), end.Format(layout), zone)
}
