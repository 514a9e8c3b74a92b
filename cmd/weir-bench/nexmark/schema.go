package nexmark

import (
	_ "embed"
	"fmt"
	"strings"
)

// A Dialect is an engine's flavour of SQL.
type Dialect int

const (
	Weir Dialect = iota
	Flink
	Postgres
)

const (
	// Table is the name under which the queries expect the events.
	Table = "events"
	// WatermarkDelay is how far the watermark trails the latest event of a partition.
	WatermarkDelay = "INTERVAL '4' SECOND"

	clockColumn = "read_at"
	sideTable   = "side_input"
	sideRows    = 10_000
)

//go:embed columns.sql
var columns string

// Columns returns the parenthesised column list of Table. To the fields of the
// events, the streaming engines add the processing time and the watermark.
func Columns(d Dialect) string {
	if d == Postgres {
		return columns
	}
	list := strings.Replace(columns, "\n)",
		fmt.Sprintf(",\n    %s AS proctime(),\n    WATERMARK FOR date_time AS date_time - %s\n)", clockColumn, WatermarkDelay), 1)
	if d == Flink {
		return strings.NewReplacer(" text", " string", " timestamp", " timestamp(3)").Replace(list)
	}
	return list
}

// Setup returns the statement that creates what the query reads besides Table, if anything.
func (q Query) Setup(d Dialect) string {
	if !strings.Contains(q.text[Weir], sideTable) {
		return ""
	}
	create := "CREATE TABLE"
	switch d {
	case Flink:
		return fmt.Sprintf("%s %s (id bigint, label string) WITH ('connector' = 'numbers', 'rows' = '%d')", create, sideTable, sideRows)
	case Postgres:
		create = "CREATE TEMPORARY TABLE"
	}
	return fmt.Sprintf(`%[1]s %[2]s (id bigint PRIMARY KEY, label text);
		INSERT INTO %[2]s SELECT n, n::text FROM generate_series(0, %[3]d) AS n`, create, sideTable, sideRows-1)
}
