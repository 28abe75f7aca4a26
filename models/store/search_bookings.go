package store

import (
	"context"
	"strings"
	"unicode"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// showsWord is the condition that a booking's row in a list shows a word.
func (s *Store) showsWord(ctx context.Context, word string) (clause.Expression, error) {
	id, _ := models.ParseID(strings.TrimPrefix(word, "#")) // What is no number finds no number.
	ways := []clause.Expression{
		s.has(word, "name"), gorm.Expr("id = ?", int64(id)), gorm.Expr("owner_id IN (SELECT id FROM people WHERE ?)", s.has(word, "people.name", "email")),
	}
	if !strings.ContainsFunc(word, unicode.IsLetter) {
		return clause.Or(ways...), nil
	}
	ways = append(ways, gorm.Expr("state = ?", word))
	// Names are looked up first. Most words are in none, and then cost the search of all bookings nothing.
	named, err := all[struct {
		Kind, Name string
		ID         int64
	}](s.with(ctx).Raw(`SELECT * FROM (SELECT 'site' AS kind, id, name FROM sites UNION ALL SELECT 'pool', id, name FROM pools
		UNION ALL SELECT 'community', id, name FROM communities) AS named WHERE ? ORDER BY LENGTH(name), kind, id LIMIT ?`, s.has(word, "name"), maxNamesOfWord))
	for _, n := range named {
		switch n.Kind {
		case "site":
			ways = append(ways, s.has(`"site":"`+n.Name+`"`, "parts"))
		case "pool":
			ways = append(ways, s.has(`"`+n.Name+`":`, "pools"))
		default:
			ways = append(ways, gorm.Expr("community_id = ?", n.ID))
		}
	}
	return clause.Or(ways...), err
}

// maxNamesOfWord bounds the sites, pools and communities that one word of a search stands for. The shortest names count.
const maxNamesOfWord = 50
