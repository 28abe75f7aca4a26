package store

import (
	"context"
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/berth-portal/berth/models"
)

const insertEntry = `INSERT INTO ledger_entries (contract_id, booking_id, at, kind, committed, used, starts_at, ends_at,
	month, site_id, pool, fault_of, borne_by, booking_name, owner_name) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, `

const addToMemberTotal = "ON CONFLICT (contract_id, month, person_id) DO UPDATE SET used = member_totals.used + excluded.used"

// Post appends an entry to the ledger, and moves its contract's balances and its month's totals by as much.
func (s *Store) Post(ctx context.Context, e models.LedgerEntry) error {
	if s.tx == nil {
		return s.Transaction(ctx, func(tx *Store) error { return tx.Post(ctx, e) })
	}
	values := s.tx.count(e)
	if e.Month == 0 {
		return s.gather(ctx, newRow, insertEntry+"'', '')", values...)
	}
	// An entry for a statement keeps the names of the day, so that no renaming changes a statement that is final.
	err := s.write(ctx, insertEntry+`COALESCE((SELECT name FROM bookings WHERE id = ?), ''),
		COALESCE((SELECT COALESCE(NULLIF(p.name, ''), NULLIF(p.email, ''), p.subject) FROM bookings b JOIN people p ON p.id = b.owner_id WHERE b.id = ?), ''))`,
		append(values, e.BookingID, e.BookingID)...)
	if err != nil {
		return err
	}
	if err := s.addToTotal(ctx, e); err != nil {
		return err
	}
	return s.write(ctx, "INSERT INTO member_totals VALUES (?, ?, (SELECT owner_id FROM bookings WHERE id = ?), ?) "+addToMemberTotal,
		e.ContractID, e.Month, e.BookingID, e.Used)
}

// PostForPerson is Post for an entry that has no booking, and so needs a name for its statement. It must be in a transaction.
func (s *Store) PostForPerson(ctx context.Context, person models.Person, name string, e models.LedgerEntry) error {
	if err := s.write(ctx, insertEntry+"?, ?)", append(s.tx.count(e), name, person.Label())...); err != nil {
		return err
	}
	if err := s.addToTotal(ctx, e); err != nil {
		return err
	}
	return s.write(ctx, "INSERT INTO member_totals VALUES (?, ?, ?, ?) "+addToMemberTotal, e.ContractID, e.Month, person.ID, e.Used)
}

// count moves the balances by an entry, and gives its values for insertEntry.
func (tx *transaction) count(e models.LedgerEntry) []any {
	moved := models.Balance{Used: e.Used, Committed: e.Committed}
	tx.posted.Add(e.ContractID, moved)
	tx.unsent.Add(e.ContractID, moved)
	return []any{e.ContractID, e.BookingID, e.At, e.Kind, e.Committed, e.Used, e.Start, e.End, e.Month, e.SiteID, e.Pool, e.FaultOf, e.BorneBy}
}

func (s *Store) addToTotal(ctx context.Context, e models.LedgerEntry) error {
	return s.write(ctx, `INSERT INTO ledger_totals VALUES (?, ?, ?, ?, ?, 1) ON CONFLICT (contract_id, month, borne_by, kind)
		DO UPDATE SET used = ledger_totals.used + excluded.used, entries = ledger_totals.entries + 1`,
		e.ContractID, e.Month, int64(e.BorneBy), e.Kind, e.Used)
}

// takeBalances gives one write for each contract, however many entries it has had.
func (tx *transaction) takeBalances() (writes []statement) {
	for _, contract := range slices.Sorted(maps.Keys(tx.unsent)) {
		moved := tx.unsent[contract]
		writes = append(writes, statement{
			"UPDATE contracts SET committed = committed + ?, used = used + ? WHERE id = ?",
			[]any{int64(moved.Committed), int64(moved.Used), int64(contract)}, inTurn,
		})
	}
	tx.unsent = nil
	return writes
}

// Posted is how far the transaction has moved each contract's balances.
func (s *Store) Posted() models.Balances { return maps.Clone(s.tx.posted) }

// Balances gives those of every contract.
func (s *Store) Balances(ctx context.Context) (balances models.Balances, _ error) {
	contracts, err := all[models.Contract](s.with(ctx).Select("id, used, committed"))
	for _, c := range contracts {
		balances.Add(c.ID, models.Balance{Used: c.Used, Committed: c.Committed})
	}
	return balances, err
}

// EntriesOf gives some bookings' entries that changed what is used, in the order in which they were made.
func (s *Store) EntriesOf(ctx context.Context, bookings ...models.ID) ([]models.LedgerEntry, error) {
	return all[models.LedgerEntry](s.with(ctx).Where("booking_id IN ? AND used <> 0", bookings).Order("id + 0"))
}

// LedgerTotals gives a contract's totals, the earliest month first.
func (s *Store) LedgerTotals(ctx context.Context, contract models.ID) ([]models.LedgerTotal, error) {
	return all[models.LedgerTotal](s.with(ctx).Where("contract_id = ?", contract).Order("month, borne_by, kind"))
}

// Spending is one person's part of a community's balances.
type Spending struct {
	PersonID        models.ID
	Used, Committed models.Credits
	Open            int
}

// SpendingByMember gives what each person has on some months' statements, and has set aside in bookings that start before a time and have not ended.
func (s *Store) SpendingByMember(ctx context.Context, community models.ID, first, last models.Month, before models.Time) ([]Spending, error) {
	return all[Spending](s.with(ctx).Raw(`
		SELECT person_id, CAST(SUM(used) AS BIGINT) AS used, CAST(SUM(committed) AS BIGINT) AS committed, CAST(SUM(open) AS BIGINT) AS open FROM (
			SELECT person_id, used, 0 AS committed, 0 AS open FROM member_totals
			WHERE month BETWEEN ? AND ? AND contract_id IN (SELECT id FROM contracts WHERE community_id = ?)
			UNION ALL
			SELECT owner_id, 0, SUM(cost), COUNT(*) FROM bookings
			WHERE community_id = ? AND state IN ('pending', 'queued', 'confirmed', 'starting', 'active', 'ending') AND starts_at < ? GROUP BY owner_id
		) parts GROUP BY person_id ORDER BY person_id`, first, last, community, community, before))
}

// TotalsByMember gives each person's part of a contract's month, the largest first.
func (s *Store) TotalsByMember(ctx context.Context, contract models.ID, month models.Month) ([]models.PersonTotal, error) {
	return all[models.PersonTotal](s.with(ctx).Raw(`SELECT p.*, t.used FROM member_totals t JOIN people p ON p.id = t.person_id
		WHERE t.contract_id = ? AND t.month = ? AND t.used <> 0 ORDER BY t.used DESC, p.id`, contract, month))
}

// CommunityTotals gives the totals of a community's contracts together, from one month to another, by who was paid.
func (s *Store) CommunityTotals(ctx context.Context, community models.ID, first, last models.Month) ([]models.LedgerTotal, error) {
	return all[models.LedgerTotal](s.with(ctx).Select("borne_by, kind, CAST(SUM(used) AS BIGINT) AS used").
		Where("month BETWEEN ? AND ? AND contract_id IN (SELECT id FROM contracts WHERE community_id = ?)", first, last, community).
		Group("borne_by, kind").Order("borne_by"))
}

// RevenueTotals gives the totals of all contracts together, from one month to another.
func (s *Store) RevenueTotals(ctx context.Context, first, last models.Month) ([]models.LedgerTotal, error) {
	return all[models.LedgerTotal](s.with(ctx).Select("month, borne_by, kind, CAST(SUM(used) AS BIGINT) AS used").
		Where("month BETWEEN ? AND ?", first, last).Group("month, borne_by, kind"))
}

// StatementLines gives a contract's entries of a month, from after one, in the order in which they were made.
func (s *Store) StatementLines(ctx context.Context, contract models.ID, month models.Month, after models.ID, limit int) ([]models.StatementLine, error) {
	return all[models.StatementLine](s.with(ctx).Raw(`
		SELECT *, booking_name AS booking, owner_name AS owner FROM ledger_entries
		WHERE contract_id = ? AND month = ? AND month > 0 AND id > ? ORDER BY id LIMIT ?`, contract, month, int64(after), limit))
}

// CountUnfinished counts a contract's bookings that have time in a span and are not final.
func (s *Store) CountUnfinished(ctx context.Context, c *models.Contract, span models.Span) (int, error) {
	var n int64
	err := s.with(ctx).Table("bookings").Where(`community_id = ? AND state IN ('confirmed', 'starting', 'active', 'ending')
		AND starts_at < ? AND ends_at + 0 > ? AND (contract_id = ? OR renewal_id = ?)`, c.CommunityID, span.End, span.Start, c.ID, c.ID).Count(&n).Error
	return int(n), err
}

// AddOccupancy adds to a month's sum.
func (s *Store) AddOccupancy(ctx context.Context, o models.Occupancy) error {
	return s.write(ctx, `INSERT INTO occupancies VALUES (?, ?, ?, ?) ON CONFLICT (month, site_id, pool_id)
		DO UPDATE SET unit_seconds = occupancies.unit_seconds + excluded.unit_seconds`, o.Month, int64(o.SiteID), int64(o.PoolID), o.UnitSeconds)
}

// Occupancies gives the sums from one month to another.
func (s *Store) Occupancies(ctx context.Context, first, last models.Month) ([]models.Occupancy, error) {
	return all[models.Occupancy](s.with(ctx).Where("month BETWEEN ? AND ?", first, last))
}

// Owed is what one community owes a provider for one person's bookings with the same answers.
type Owed struct {
	Community, Person, Email string
	Answers                  map[string]string `gorm:"serializer:json"`
	Kind                     models.EntryKind
	Used                     models.Credits
}

// OwedTo adds up the entries of a month that moved a site's revenue or, with none, the federation's.
func (s *Store) OwedTo(ctx context.Context, site models.ID, month models.Month) ([]Owed, error) {
	provider := gorm.Expr("e.borne_by = ?", site)
	if site == 0 {
		provider = gorm.Expr("e.borne_by IS NULL")
	}
	return all[Owed](s.with(ctx).Raw(`SELECT m.name AS community, e.owner_name AS person, COALESCE(p.email, '') AS email, b.answers, e.kind, CAST(SUM(e.used) AS BIGINT) AS used
		FROM ledger_entries e JOIN contracts c ON c.id = e.contract_id JOIN communities m ON m.id = c.community_id
		LEFT JOIN bookings b ON b.id = e.booking_id LEFT JOIN people p ON p.id = b.owner_id
		WHERE e.month = ? AND e.month > 0 AND ? GROUP BY 1, 2, 3, 4, 5`, month, provider))
}

// Commitment is some open bookings that have the same price.
type Commitment struct {
	Items    []models.CostItem `gorm:"serializer:json"`
	Cost     models.Credits
	Length   models.Seconds
	Bookings int
}

// Commitments gives a community's open bookings that start in a span. Those that are queued start at zero.
func (s *Store) Commitments(ctx context.Context, community models.ID, starts models.Span) ([]Commitment, error) {
	return all[Commitment](s.with(ctx).Raw(`SELECT items, cost, ends_at - starts_at AS length, COUNT(*) AS bookings FROM bookings
		WHERE community_id = ? AND state IN ('pending', 'queued', 'confirmed', 'starting', 'active', 'ending') AND starts_at >= ? AND starts_at < ? AND cost > 0
		GROUP BY 2, 3, 1`, community, starts.Start, starts.End))
}
