package store

import (
	"cmp"
	"strings"
	"unicode"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// condition is part of a filter, which applies if it was asked for.
type condition struct {
	applies bool
	sql     string
	value   any
}

func narrowed(query *gorm.DB, conditions []condition) *gorm.DB {
	for _, c := range conditions {
		if c.applies {
			query = query.Where(c.sql, c.value)
		}
	}
	return query
}

// has is the condition that one of the columns has a word, in any letter case.
func (s *Store) has(word string, columns ...string) clause.Expression {
	operator, pattern := " LIKE ? ESCAPE '!'", "%"+strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(word)+"%"
	if s.isPostgres() {
		operator = " ILIKE ? ESCAPE '!'"
	} else if strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII }) {
		// SQLite's LIKE knows the cases of ASCII alone. GLOB is slower, and can be told both.
		operator, pattern = " GLOB ?", "*"
		for _, r := range word {
			if unicode.IsLetter(r) || strings.ContainsRune("*?[", r) {
				pattern += "[" + string(r) + string(unicode.ToUpper(r)) + "]"
			} else {
				pattern += string(r)
			}
		}
		pattern += "*"
	}
	values := make([]any, len(columns))
	for i := range values {
		values[i] = pattern
	}
	return gorm.Expr("("+strings.Join(columns, operator+" OR ")+operator+")", values...)
}

// matching keeps the rows that have each of a search's words in one of the columns.
func (s *Store) matching(query *gorm.DB, search models.Search, columns ...string) *gorm.DB {
	for _, word := range search.Words() {
		query = query.Where(s.has(word, columns...))
	}
	return query
}

// arranged sorts and pages. Sorts gives the SQL of each column that a search may name.
func arranged(query *gorm.DB, search models.Search, sorts map[string]string, ownOrder string) *gorm.DB {
	order := ownOrder
	if column, ok := sorts[search.Sort]; ok && search.Descending {
		order = column + " DESC, id DESC"
	} else if ok {
		order = column + ", id"
	}
	return query.Order(order).Offset(search.Skip).Limit(cmp.Or(search.Take, -1))
}
