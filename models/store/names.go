package store

import (
	"cmp"
	"context"
)

// Names lists those that things of a kind have, such as "site". A contract that is still proposed has its name already.
func (s *Store) Names(ctx context.Context, kind string) ([]string, error) {
	from := tableOf(kind)
	if kind == "contract" {
		from += " UNION SELECT name FROM contract_versions WHERE outcome = 'proposed'"
	}
	return all[string](s.with(ctx).Raw("SELECT name FROM " + from + " ORDER BY name"))
}

func tableOf(kind string) string {
	return cmp.Or(map[string]string{"template": "contract_templates", "community": "communities"}[kind], kind+"s")
}
