package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// reference is a column that refers to things by name. Its rows are found again by key and value together.
type reference struct {
	table, key, column string
	rewrite            func(stored string) (string, error)
}

func inJSON[T any](table, key, column string, rename func(*T)) reference {
	return reference{table, key, column, func(stored string) (string, error) {
		var value T
		if err := json.Unmarshal([]byte(stored), &value); err != nil {
			return "", err
		}
		rename(&value)
		renamed, err := json.Marshal(value)
		return string(renamed), err
	}}
}

// referencesTo lists the columns that may have a name. The ledger and the log are not among them: they keep the names of the day.
func referencesTo(r models.Renaming) []reference {
	list := func(names *[]string) { r.Names(r.Noun, *names) }
	inLines := func(table, key, column string) reference {
		return reference{table, key, column, func(stored string) (string, error) {
			names := strings.Split(stored, "\n")
			list(&names)
			return strings.Join(names, "\n"), nil
		}}
	}
	inFetches := func(key string) reference {
		return inJSON("fetches", "id", "spec", func(spec *map[string]any) {
			if (*spec)[key] == r.From {
				(*spec)[key] = r.To
			}
		})
	}
	shared := []reference{
		inLines(tableOf(string(r.Noun)), "id", "name"), inJSON("sites", "id", "settings", r.InSettings), inJSON("pools", "id", "rules", r.InPoolRules),
		inJSON("contract_versions", "id", "terms", r.InTerms), inJSON("contract_templates", "id", "terms", r.InTerms),
		inJSON("waits", "id", "request", r.InRequest),
	}
	return append(shared, map[models.Noun][]reference{
		models.SiteNoun: {
			inJSON("pools", "id", "ends", list), inJSON("contracts", "id", "sites", list), inJSON("contracts", "id", "data", r.InDataRules),
			inJSON("datasets", "id", "rules", r.InDataRules), inJSON("datasets", "id", "replicas", r.InReplicas),
			inLines("dataset_copies", "site_id", "source"), inJSON("dataset_copies", "site_id", "failed", list),
			inJSON("bookings", "id", "parts", r.InParts), inJSON("holds", "id", "inputs", r.InInputs),
			inLines("grants", "CASE source WHEN 'cluster' THEN id END", "basis"),
		},
		models.PoolNoun: {
			inJSON("contracts", "id", "prices", r.InPrices), inLines("images", "id", "licence"), inFetches("Licence"),
			inJSON("quotas", "id", "limits", func(l *models.Limits) { models.RenameKey(r, r.Noun, l.Pools) }),
			inJSON("bookings", "id", "pools", func(pools *map[string]int) { models.RenameKey(r, r.Noun, *pools) }),
			inJSON("bookings", "id", "prices", r.InPrices), inJSON("bookings", "id", "items", r.InItems),
			inJSON("bookings", "id", "delivery", func(d *models.Delivery) { r.InLosses(&d.Losses) }), inJSON("verdicts", "booking_id", "losses", r.InLosses),
		},
		models.CommunityNoun: {inLines("datasets", "id", "owner"), inJSON("datasets", "id", "readers", list), inFetches("Community")},
		models.ContractNoun:  {inLines("contract_versions", "id", "name"), inJSON("contracts", "id", "earlier_names", list)},
	}[r.Noun]...)
}

// Rename changes a name, with all that refers to it, and remembers the former one. It must be in a transaction.
func (s *Store) Rename(ctx context.Context, r models.Renaming) error {
	for _, ref := range referencesTo(r) {
		if err := s.rewrite(ctx, ref, r.From); err != nil {
			return fmt.Errorf("rename in %s.%s: %w", ref.table, ref.column, err)
		}
	}
	// Searches find bookings by the names of their sites and pools.
	if err := s.with(ctx).Exec("UPDATE word_ranges SET words = NULL WHERE list = ?", bookingWords().table).Error; err != nil {
		return err
	}
	if err := s.with(ctx).Exec("DELETE FROM renamings WHERE noun = ? AND former_name IN ?", r.Noun, []string{r.From, r.To}).Error; err != nil {
		return err
	}
	if err := s.with(ctx).Exec("UPDATE renamings SET present_name = ? WHERE noun = ? AND present_name = ?", r.To, r.Noun, r.From).Error; err != nil {
		return err
	}
	return s.changingTerms(ctx).Create(&r).Error
}

// rewrite works out each distinct value once, since most bookings share theirs with many others.
func (s *Store) rewrite(ctx context.Context, ref reference, name string) error {
	type row struct {
		RowKey models.ID
		Stored string
	}
	rows, err := all[row](s.with(ctx).Raw(fmt.Sprintf("SELECT %s AS row_key, %s AS stored FROM %s WHERE %[2]s LIKE ?", ref.key, ref.column, ref.table), "%"+name+"%"))
	if err != nil {
		return err
	}
	keys := map[string][]models.ID{}
	for _, row := range rows {
		keys[row.Stored] = append(keys[row.Stored], row.RowKey)
	}
	update := fmt.Sprintf("UPDATE %s SET %s = ? WHERE %s IN ? AND %[2]s = ?", ref.table, ref.column, ref.key)
	for stored, all := range keys {
		renamed, err := ref.rewrite(stored)
		if err != nil {
			return err
		}
		if renamed == stored {
			continue
		}
		for batch := range slices.Chunk(all, batchSize) {
			if err := s.with(ctx).Exec(update, renamed, batch, stored).Error; err != nil {
				return err
			}
		}
	}
	return nil
}

// FormerNames gives what things of a kind are called now, by those of their former names that nothing else has taken.
func (s *Store) FormerNames(ctx context.Context, noun models.Noun) (map[string]string, error) {
	renamings, err := all[models.Renaming](s.with(ctx).Raw(fmt.Sprintf(
		"SELECT * FROM renamings WHERE noun = ? AND former_name NOT IN (SELECT name FROM %s) AND present_name IN (SELECT name FROM %[1]s)", tableOf(string(noun))), noun))
	present := map[string]string{}
	for _, r := range renamings {
		present[r.From] = r.To
	}
	return present, err
}

// SetRetired retires a site or a community, or brings it back.
func (s *Store) SetRetired(ctx context.Context, noun models.Noun, id models.ID, retired bool) error {
	return s.changingTerms(ctx).Exec("UPDATE "+tableOf(string(noun))+" SET retired = ? WHERE id = ?", retired, id).Error
}
