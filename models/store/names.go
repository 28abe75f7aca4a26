package store

import "context"

// Names lists those that things of a kind have, such as "site". A contract that is still proposed has its name already.
func (s *Store) Names(ctx context.Context, kind string) ([]string, error) {
	from := map[string]string{
		"site": "sites", "pool": "pools", "application": "applications", "image": "images", "dataset": "datasets",
		"template": "contract_templates", "community": "communities",
		"contract": "contracts UNION SELECT name FROM contract_versions WHERE outcome = 'proposed'",
	}
	return all[string](s.with(ctx).Raw("SELECT name FROM " + from[kind] + " ORDER BY name"))
}
