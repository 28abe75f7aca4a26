package instruments

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/formats/sheet"
)

// maxImported keeps an import's time under the calendar lock to seconds.
const maxImported = 5000

// errDeclined leaves no trace of an import that was only to be previewed.
var errDeclined = errors.New("the import was not accepted")

// trainingColumns has a name only to export: that comes from the identity provider.
func trainingColumns() []sheet.Column {
	return []sheet.Column{
		{Name: "email", Required: true, Also: []string{"mail", "email address"}},
		{Name: "name"},
		{Name: "until", Kind: sheet.Date, Also: []string{"expires", "expiry", "valid until", "trained until"}},
	}
}

// ExportTrained gives those who are trained, as ImportTrained reads them.
func (s *Service) ExportTrained(ctx context.Context, actor models.Actor, name string) (*sheet.Table, error) {
	pool, zone, err := s.Operated(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	trained, err := s.store.Trained(ctx, pool.ID)
	return sheet.OfCells(sheet.Names(trainingColumns()), trained, func(t *models.Training) sheet.Cells {
		return sheet.Cells{"email": t.Person.Email, "name": t.Person.Name, "until": UntilText(t.Until, zone)}
	}), err
}

// ImportTrained records people by address, from CSV or a workbook: all of them, or none, and then it lists every fault by row.
// It removes nobody. Nothing is kept unless accept agrees to what would change.
func (s *Service) ImportTrained(ctx context.Context, actor models.Actor, name string, r io.Reader, accept func(*display.Import) bool) (*display.Import, error) {
	pool, zone, err := s.Operated(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	file, err := sheet.Read(r, trainingColumns())
	if err != nil {
		return nil, err
	}
	result := &display.Import{Ignored: file.Ignored}
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		stored, err := tx.Trained(ctx, pool.ID)
		if err != nil {
			return err
		}
		changed, err := readTrained(file, stored, zone, result)
		if err != nil {
			return err
		}
		if err := listUncovered(ctx, tx, pool, changed, result); err != nil {
			return err
		}
		if result.Applied = len(changed) > 0 && accept(result); !result.Applied {
			return errDeclined
		}
		for _, t := range changed {
			person, err := tx.PersonByEmail(ctx, t.Person.Email)
			if err != nil {
				return err
			}
			t.PoolID, t.PersonID, t.Person, t.RecordedBy, t.RecordedAt = pool.ID, person.ID, *person, actor.Label(), tx.Now
			if err := put(ctx, tx, actor, pool, t, zone); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil && !errors.Is(err, errDeclined) {
		return nil, err
	}
	return result, nil
}

// readTrained gives the rows that change anything, and describes them in the result.
func readTrained(file *sheet.File, stored []models.Training, zone *time.Location, result *display.Import) (changed []models.Training, _ error) {
	known, rows := map[string]models.Training{}, map[string]int{}
	for _, t := range stored {
		known[t.Person.Email] = t
	}
	for _, row := range file.Rows {
		if row.Cells == nil {
			continue
		}
		email, err := models.ParseEmail(row.Cells["email"])
		if err != nil {
			row.Fail("email", "%.60q cannot be used: %s", row.Cells["email"], err)
		} else if first := rows[email]; first != 0 {
			row.Fail("email", "%s is in row %d too: keep one of them", email, first)
		}
		rows[email] = row.Number
		was, isKnown := known[email]
		t := was
		t.Person.Email = email
		if text, given := row.Cells["until"]; given || !isKnown {
			if t.Until, err = parseUntil(text, zone); err != nil {
				row.Fail("until", "%.60q cannot be used: %s", text, err)
			}
		}
		if t.Until == was.Until {
			result.Unchanged++
			continue
		}
		what := "trained until " + cmp.Or(UntilText(t.Until, zone), "further notice")
		changed, result.Changes = append(changed, t), append(result.Changes, display.ImportChange{New: !isKnown, Count: 1, Who: email, What: what})
	}
	if len(changed) > maxImported {
		return nil, models.InvalidField("", "the file adds or changes more than %d people: split it", maxImported)
	}
	return changed, file.Err()
}

func listUncovered(ctx context.Context, tx *calendar.Tx, pool *models.Pool, changed []models.Training, result *display.Import) error {
	until := map[models.ID]models.Time{}
	for _, t := range changed {
		until[t.PersonID] = t.Until
	}
	bookings, err := uncover(ctx, tx, pool, until)
	if len(bookings) > 0 {
		result.Excesses = []models.Excess{{What: models.Count(len(bookings), "booking") + " would end after the training does", Bookings: bookings}}
	}
	return err
}
