package store

import (
	"cmp"
	"regexp"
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
	operator, pattern := s.finding(word)
	values := make([]any, len(columns))
	for i := range values {
		values[i] = pattern
	}
	return gorm.Expr("("+strings.Join(columns, operator+" OR ")+operator+")", values...)
}

func anyOf(conditions []clause.Expression) clause.Expression {
	values := make([]any, len(conditions))
	for i, c := range conditions {
		values[i] = c
	}
	return gorm.Expr("(?"+strings.Repeat(" OR ?", len(values)-1)+")", values...)
}

// finding spells out both cases of letters beyond ASCII, which is slower: SQLite's LIKE does not know them,
// nor does PostgreSQL's ILIKE in a database with no locale.
func (s *Store) finding(word string) (operator, pattern string) {
	ascii := !strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII })
	like := "%" + strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(word) + "%"
	switch {
	case ascii && s.isPostgres():
		return " ILIKE ? ESCAPE '!'", like
	case ascii:
		return " LIKE ? ESCAPE '!'", like
	case s.isPostgres():
		return " ~ ?", inEitherCase(regexp.QuoteMeta(word))
	}
	return " GLOB ?", "*" + inEitherCase(strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace(word)) + "*"
}

// inEitherCase makes each letter of a pattern a class, which a glob and a regular expression write alike.
func inEitherCase(pattern string) string {
	var classes strings.Builder
	for _, r := range pattern {
		if unicode.IsLetter(r) {
			classes.WriteString("[" + string(r) + string(unicode.ToUpper(r)) + "]")
		} else {
			classes.WriteRune(r)
		}
	}
	return classes.String()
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
	if search.After != 0 && strings.HasSuffix(order, "DESC") {
		query = query.Where("id < ?", search.After)
	} else if search.After != 0 {
		query = query.Where("id > ?", search.After)
	}
	return query.Order(order).Offset(search.Skip).Limit(cmp.Or(search.Take, -1))
}
