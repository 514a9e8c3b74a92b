package nexmark

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

var (
	//go:embed relations.sql
	relations string
	//go:embed queries
	queryFiles embed.FS

	suffixes = map[Dialect]string{Weir: ".sql", Flink: ".flink.sql", Postgres: ".postgres.sql"}
)

// A Query is the file queries/NAME.sql, and NAME.flink.sql or NAME.postgres.sql
// where those need other words for it. It reads the relations person, auction and bid.
type Query struct {
	Name string
	text map[Dialect]string
}

// SQL returns the query as a SELECT over Table.
func (q Query) SQL(d Dialect) string {
	text := cmp.Or(q.text[d], q.text[Weir])
	return relations + strings.Replace(text, "\nWITH ", "\n, ", 1) // its own WITH continues that of the relations
}

// RunsOnFlink is false for q6, which Flink fails to plan.
func (q Query) RunsOnFlink() bool { return q.Name != "q6" }

// ReadsClock reports whether the result depends on when the events are read. Such
// a query counts bids by bidder, so two runs agree only in each bidder's total.
func (q Query) ReadsClock() bool { return strings.Contains(q.text[Weir], clockColumn) }

// Queries returns the named queries or, given no names, all of them.
func Queries(names ...string) ([]Query, error) {
	known, err := queryNames()
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = known
	}
	var queries []Query
	for _, name := range names {
		name = strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown query %q: the queries are %s", name, strings.Join(known, ", "))
		}
		q := Query{Name: name, text: map[Dialect]string{}}
		for dialect, suffix := range suffixes {
			if text, err := queryFiles.ReadFile("queries/" + name + suffix); err == nil {
				q.text[dialect] = string(text)
			}
		}
		queries = append(queries, q)
	}
	return queries, nil
}

func queryNames() ([]string, error) {
	files, err := fs.Glob(queryFiles, "queries/*.sql")
	var names []string
	for _, file := range files {
		if name := strings.TrimSuffix(path.Base(file), ".sql"); path.Ext(name) == "" {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, CompareNames)
	return names, err
}

// CompareNames orders queries by their numbers: q2 comes before q17.
func CompareNames(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}
