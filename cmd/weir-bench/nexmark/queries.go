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

// Table is the name under which the queries expect the events.
const Table = "events"

// A Dialect is an engine's flavour of SQL.
type Dialect int

const (
	Postgres Dialect = iota // PostgreSQL's, and so weir's
	Flink
)

var (
	//go:embed columns.sql
	columns string
	//go:embed relations.sql
	relations string
	//go:embed queries
	queryFiles embed.FS
)

// Columns returns the parenthesised column list of Table.
func Columns(d Dialect) string {
	if d == Flink {
		return strings.NewReplacer(" text", " string", " timestamp", " timestamp(3)").Replace(columns)
	}
	return columns
}

// A Query is the file queries/NAME.sql, and queries/NAME.flink.sql where Flink
// needs other words for it. It reads the relations person, auction and bid,
// which a WITH clause ahead of it defines, so it cannot start with its own.
type Query struct {
	Name string
	text map[Dialect]string
}

// SQL returns the query as a SELECT over Table.
func (q Query) SQL(d Dialect) string {
	return relations + cmp.Or(q.text[d], q.text[Postgres])
}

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
		for dialect, suffix := range map[Dialect]string{Postgres: ".sql", Flink: ".flink.sql"} {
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
		if !strings.HasSuffix(file, ".flink.sql") {
			names = append(names, strings.TrimSuffix(path.Base(file), ".sql"))
		}
	}
	slices.SortFunc(names, CompareNames)
	return names, err
}

// CompareNames orders queries by their numbers: q2 comes before q17.
func CompareNames(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}
