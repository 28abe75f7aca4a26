package views

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/berth-portal/berth/models"
)

const (
	rowsPerPage = 50
	lastPage    = 100_000
)

// A listing is what a page needs to draw a list's search, filters, order and pages. All of them are kept in the address.
type listing struct {
	name    string
	query   url.Values
	filters []Input
	// sorts are the columns that it can be sorted by.
	sorts []string
	// skipped rows come before those shown. Of a stored list, found is known only on its last page.
	skipped, shown, found int
	more                  bool
	// path is for a page that also answers a form at another address, and anchor for a list that is far down its page.
	path, anchor string
}

// SearchOf reads what the address asks of a stored list: one row more than is wanted, which tells whether others follow.
func SearchOf(ctx context.Context) models.Search {
	query := ViewerOf(ctx).Query
	text := []rune(strings.ReplaceAll(query.Get("q"), "\x00", ""))
	search := models.Search{Text: string(text[:min(len(text), models.MaxSearch)]), Take: models.MaxExport + 1}
	search.Sort, search.Descending = strings.CutPrefix(query.Get("sort"), "-")
	if !query.Has(ExportParam) {
		page, _ := strconv.Atoi(query.Get("page")) // What is no page is the first.
		search.Skip, search.Take = (max(1, min(page, lastPage))-1)*rowsPerPage, rowsPerPage+1
	}
	return search
}

// stored lists rows that a service has found for SearchOf.
func (s sheet[T]) stored(ctx context.Context, found []T, sorts []string, filters ...Input) ([]T, listing) {
	s.offer(ctx, found)
	l := listing{name: s.name, query: ViewerOf(ctx).Query, filters: filters, sorts: sorts, skipped: SearchOf(ctx).Skip}
	l.shown, l.more = min(len(found), rowsPerPage), len(found) > rowsPerPage
	if !l.more {
		l.found = l.skipped + l.shown
	}
	return found[:l.shown], l
}

type record[T any] struct {
	row    T
	values []any
	key    []byte
}

// list searches, sorts and pages rows that are all at hand, with a filter for each of some columns.
func (s sheet[T]) list(ctx context.Context, all []T, filters ...string) ([]T, listing) {
	search, l := SearchOf(ctx), listing{name: s.name, query: ViewerOf(ctx).Query, sorts: s.columns}
	records := make([]record[T], len(all))
	for i, row := range all {
		records[i] = record[T]{row: row, values: s.values(row)}
	}
	for _, column := range filters {
		if filter := choiceOf(column, records, slices.Index(s.columns, column)); len(filter.Options) > 2 || l.query.Get(filter.Name) != "" {
			l.filters = append(l.filters, filter)
		}
	}
	for _, filter := range l.filters {
		if chosen := l.query.Get(filter.Name); chosen != "" {
			at := slices.Index(s.columns, filter.Label)
			records = slices.DeleteFunc(records, func(r record[T]) bool { return textOf(r.values[at]) != chosen })
		}
	}
	for _, word := range search.Words() {
		has := func(value any) bool { return strings.Contains(strings.ToLower(textOf(value)), word) }
		records = slices.DeleteFunc(records, func(r record[T]) bool { return !slices.ContainsFunc(r.values, has) })
	}
	if at := slices.IndexFunc(s.columns, func(column string) bool { return slug(column) == search.Sort }); at >= 0 {
		sortBy(records, at, search.Descending)
	}
	rows := make([]T, len(records))
	for i, r := range records {
		rows[i] = r.row
	}
	s.offer(ctx, rows)
	l.found, l.skipped = len(rows), min(search.Skip, max(0, len(rows)-1)/rowsPerPage*rowsPerPage)
	l.shown = min(rowsPerPage, l.found-l.skipped)
	l.more = l.skipped+l.shown < l.found
	return rows[l.skipped:][:l.shown], l
}

// textOf gives a value of any string type, and "" for any other.
func textOf(value any) string {
	if text, plain := value.(string); plain {
		return text
	}
	if v := reflect.ValueOf(value); v.Kind() == reflect.String {
		return v.String()
	}
	return ""
}

func numberOf(value any) float64 {
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return float64(v.Int())
	case v.CanFloat():
		return v.Float()
	}
	return 0
}

// sortBy puts n2 before n10, and Ä beside A.
func sortBy[T any](records []record[T], column int, descending bool) {
	collator, buffer := collate.New(language.Und, collate.Numeric, collate.IgnoreCase), new(collate.Buffer)
	for i := range records {
		records[i].key = collator.KeyFromString(buffer, textOf(records[i].values[column]))
	}
	slices.SortStableFunc(records, func(a, b record[T]) int {
		if descending {
			a, b = b, a
		}
		if order := bytes.Compare(a.key, b.key); order != 0 {
			return order
		}
		return cmp.Compare(numberOf(a.values[column]), numberOf(b.values[column]))
	})
}

func choiceOf[T any](column string, records []record[T], at int) Input {
	seen := map[string]bool{}
	last := ""
	for _, r := range records {
		if text := textOf(r.values[at]); text != last {
			seen[text], last = true, text
		}
	}
	delete(seen, "")
	return choice(column, slices.Sorted(maps.Keys(seen))...)
}

// choice is a filter with some values, or any.
func choice(label string, values ...string) Input {
	in := Input{Name: slug(label), Label: label, Options: []Option{{Label: "Any"}}}
	for _, value := range values {
		in.Options = append(in.Options, Option{Value: value})
	}
	return in
}

func siteChoice(inv *models.Inventory) Input {
	var names []string
	for _, site := range inv.Sites {
		names = append(names, site.Name)
	}
	return choice("Site", names...)
}

func communityChoice(communities []models.Community) Input {
	var names []string
	for _, community := range communities {
		names = append(names, community.Name)
	}
	return choice("Community", names...)
}

// dayFilters bound a list by whole days in the viewer's zone.
func dayFilters() []Input {
	return []Input{{Name: "from", Label: "From", Type: "date"}, {Name: "to", Label: "To", Type: "date"}}
}

func slug(label string) string { return strings.ToLower(strings.ReplaceAll(label, " ", "-")) }

// with gives the address of the list's first page with some parameters changed. An empty value removes one.
func (l listing) with(pairs ...string) string {
	query := url.Values{}
	maps.Copy(query, l.query)
	query.Del("page")
	query.Del("seen")
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return l.path + "?" + query.Encode() + l.anchor
}

func (l listing) pageAfter(step int) string {
	return l.with("page", strconv.Itoa(l.skipped/rowsPerPage+1+step))
}

// asked names the parameters that narrow the list.
func (l listing) asked() []string {
	names := []string{"q"}
	for _, filter := range l.filters {
		names = append(names, filter.Name)
	}
	return names
}

func (l listing) narrowed() bool {
	return slices.ContainsFunc(l.asked(), func(name string) bool { return l.query.Get(name) != "" })
}

// vacant reports whether the list has nothing in it, whatever is asked of it.
func (l listing) vacant() bool { return l.shown == 0 && l.skipped == 0 && !l.narrowed() }

func (l listing) cleared() string {
	var pairs []string
	for _, name := range l.asked() {
		pairs = append(pairs, name, "")
	}
	return l.with(pairs...)
}

// kept names the parameters that a new search leaves as they are.
func (l listing) kept(withSort bool) []string {
	return keeping(slices.Sorted(maps.Keys(l.query)), func(name string) bool {
		return name != "page" && name != "seen" && (name != "sort" || withSort) && !slices.Contains(l.asked(), name)
	})
}

// sortUnder gives the column that a heading begins with, if the list can be sorted by it.
func (l listing) sortUnder(heading string) string {
	if i := slices.IndexFunc(l.sorts, func(column string) bool { return strings.HasPrefix(heading, column) }); i >= 0 {
		return slug(l.sorts[i])
	}
	return ""
}

func (l listing) sortChoice() Input {
	in := Input{Name: "sort", Label: "Sort by", Options: []Option{{Label: "Default"}}}
	for _, column := range l.sorts {
		in.Options = append(in.Options, Option{Value: slug(column), Label: column + ", rising"}, Option{Value: "-" + slug(column), Label: column + ", falling"})
	}
	return in
}

func (l listing) extent() string {
	span := grouped(l.skipped+1) + " to " + grouped(l.skipped+l.shown)
	switch {
	case l.shown == l.found:
		return models.Count(l.found, "row")
	case l.found == 0:
		return "Rows " + span
	default:
		return "Rows " + span + " of " + grouped(l.found)
	}
}
