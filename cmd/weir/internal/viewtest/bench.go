package viewtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/weirdb/weir/cmd/weir/internal/config"
	"github.com/weirdb/weir/cmd/weir/internal/definition"
	"github.com/weirdb/weir/sql/binder/standin"
	"github.com/weirdb/weir/sql/parser"
)

// bench is the database of one test.
type bench struct {
	*definition.Sandbox
	path string
	// own has what the test's file has defined, which takes the place of a used file's definition.
	own map[definition.ID]bool
	// settings holds the SET statements so far, since each call has a session of its own.
	settings string
}

func (b *bench) at(line int, err error) error {
	if err == nil {
		return nil
	}
	return &definition.Error{File: b.path, Line: line, Err: err}
}

func (b *bench) take(ctx context.Context, s step) error {
	switch s.verb {
	case verbUse:
		return b.use(ctx, s.statements)
	case verbGiven:
		return b.give(ctx, s)
	case verbTime:
		return b.at(s.line, b.moveClock(ctx, "$1::timestamptz", s.argument))
	case verbAdvance:
		if _, err := strconv.ParseFloat(s.argument, 64); err == nil {
			return b.at(s.line, fmt.Errorf("%s needs a unit, as in: advance %[1]s seconds", s.argument))
		}
		return b.at(s.line, b.moveClock(ctx, "now() + $1::interval", s.argument))
	case verbExpect:
		return b.expect(ctx, s)
	}
	for _, statement := range s.statements {
		if o := definition.Define(statement); o != nil {
			b.own[o.ID] = true
		}
		if err := b.exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// use runs a file. Definitions that follow each other may be in any order, as for weir apply.
func (b *bench) use(ctx context.Context, statements []definition.Statement) error {
	var pending []*definition.Object
	create := func() error {
		set, err := definition.NewSet(pending)
		for i := 0; err == nil && i < len(set.Objects); i++ {
			err = b.exec(ctx, set.Objects[i].Statement)
		}
		pending = nil
		return err
	}
	for _, s := range statements {
		if o := definition.Define(s); o != nil {
			if !b.own[o.ID] {
				pending = append(pending, o)
			}
			continue
		}
		switch s.Syntax.(type) {
		case *parser.Comment, *parser.Grant, *parser.DefaultPrivileges, *parser.AlterOwner, *parser.Role, *parser.Membership:
			continue // they change no row, and would know neither the server's users nor a stand-in's kind
		}
		if err := create(); err != nil {
			return err
		}
		if err := b.exec(ctx, s); err != nil {
			return err
		}
	}
	return create()
}

func (b *bench) exec(ctx context.Context, s definition.Statement) error {
	sql, _, err := s.StandIn()
	if errors.Is(err, standin.ErrDerived) {
		name := definition.FullName(s.Syntax.(*parser.Create).Name)
		return s.Errorf("%s takes its columns from a schema, which a test does not fetch: declare them before \"use\", with CREATE SOURCE %[1]s (...);", name)
	} else if err != nil {
		return s.Blame(sql, err)
	}
	if err := b.Exec(ctx, b.settings+sql); err != nil {
		return s.Blame(b.settings+sql, err)
	}
	if standard, ok := s.Syntax.(*parser.Standard); ok && standard.Node.GetVariableSetStmt() != nil {
		b.settings += sql + ";\n"
	}
	return nil
}

// give commits each row alone, so that a watermark judges it by the rows before it, as in a partition.
func (b *bench) give(ctx context.Context, s step) error {
	columns, err := b.columns(ctx, "SELECT * FROM "+s.argument+"\n")
	if err != nil {
		return b.at(s.line, err)
	}
	picked, err := b.pick(s.table, columns)
	if err != nil {
		return err
	}
	names, places := make([]string, len(picked)), make([]string, len(picked))
	for i, column := range picked {
		names[i], places[i] = parser.Quote(columns[column]), fmt.Sprint("$", i+1)
	}
	insert := fmt.Sprintf("%sINSERT INTO %s\n(%s) VALUES (%s)", b.settings, s.argument, strings.Join(names, ", "), strings.Join(places, ", "))
	for _, r := range s.table.rows {
		if err := b.Exec(ctx, insert, r.cells...); err != nil {
			return b.at(r.line, err)
		}
	}
	return nil
}

// columns returns the names of a query's.
func (b *bench) columns(ctx context.Context, query string) (names []string, _ error) {
	for record, err := range b.Query(ctx, b.settings+query) {
		if err != nil {
			return nil, err
		}
		for _, field := range record.Schema().Fields() {
			names = append(names, field.Name)
		}
		break
	}
	return names, nil
}

// pick returns the place among some columns of each that a header names: as it is written if
// there is such a column, and otherwise as SQL would take it.
func (b *bench) pick(t *table, columns []string) (picked []int, _ error) {
	for _, cell := range t.header.cells {
		name := cell.(string)
		if parts, ok := parser.Identifiers(name, "."); ok && len(parts) == 1 && !slices.Contains(columns, name) {
			name = parts[0]
		}
		i := slices.Index(columns, name)
		switch {
		case i < 0:
			return nil, b.at(t.header.line, fmt.Errorf("there is no column %q among %s%s", name, strings.Join(columns, ", "), config.Suggest(name, columns, "")))
		case slices.Contains(picked, i):
			return nil, b.at(t.header.line, fmt.Errorf("column %q is named twice", name))
		case slices.Contains(columns[i+1:], name):
			return nil, b.at(t.header.line, fmt.Errorf("several columns are called %q: rename one with AS", name))
		}
		picked = append(picked, i)
	}
	return picked, nil
}

// texts returns the rows of a query whose columns are all text.
func (b *bench) texts(ctx context.Context, query string, args ...any) (rows [][]any, _ error) {
	for record, err := range b.Query(ctx, b.settings+query, args...) {
		if err != nil {
			return nil, err
		}
		for i := range int(record.NumRows()) {
			cells := make([]any, record.NumCols())
			for j, column := range record.Columns() {
				if column.IsValid(i) {
					cells[j] = strings.Clone(column.(*array.String).Value(i))
				}
			}
			rows = append(rows, cells)
		}
	}
	return rows, nil
}

// moveClock sets the clock to the value of an expression, and waits for the views to follow.
func (b *bench) moveClock(ctx context.Context, expression, argument string) error {
	const latestYear = 9999
	var to time.Time
	for record, err := range b.Query(ctx, b.settings+"SELECT "+expression, strings.Trim(argument, "'")) {
		if err != nil {
			return err
		}
		to = time.UnixMicro(int64(record.Column(0).(*array.Timestamp).Value(0)))
	}
	if to.Before(b.Clock.Now()) {
		return fmt.Errorf("the clock cannot go back from %s", b.Clock.Now().Format("2006-01-02 15:04:05.999999Z07"))
	} else if to.UTC().Year() > latestYear {
		return fmt.Errorf("the clock cannot pass the year %d", latestYear)
	}
	for b.Clock.Now().Before(to) { // a Duration ends at 292 years
		b.Clock.Advance(to.Sub(b.Clock.Now()))
	}
	return b.Exec(ctx, "FLUSH")
}
