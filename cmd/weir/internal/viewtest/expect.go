package viewtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// expect compares a query's rows with a table's, in any order.
//
// The database decides what is equal: each expected row is looked up with its cells as
// literals. So 1.5 matches 1.50, and every spelling of a time matches that time.
func (b *bench) expect(ctx context.Context, s step) error {
	query := s.statements[0]
	columns, err := b.columns(ctx, query.Text)
	if err != nil {
		return query.Blame(b.settings+query.Text, err)
	}
	picked, err := b.pick(s.table, columns)
	if err != nil {
		return err
	}
	var aliases, shown, order, conditions []string
	for i := range columns {
		aliases = append(aliases, fmt.Sprint("c", i))
	}
	for i, column := range picked {
		shown, order = append(shown, aliases[column]+"::text"), append(order, "q."+aliases[column])
		conditions = append(conditions, fmt.Sprintf("%s IS NOT DISTINCT FROM $%d", aliases[column], i+1))
	}
	all := fmt.Sprintf("SELECT %s FROM (%s) AS q (%s)", strings.Join(shown, ", "), query.Text, strings.Join(aliases, ", "))
	found, err := b.texts(ctx, all+" ORDER BY "+strings.Join(order, ", "))
	if err != nil {
		return b.at(s.line, err)
	}

	diff, missing := []marked{{' ', s.table.header}}, 0
	for _, wanted := range s.table.rows {
		equal, err := b.texts(ctx, all+" WHERE "+strings.Join(conditions, " AND "), wanted.cells...)
		if err != nil {
			return b.at(wanted.line, err)
		}
		i := slices.IndexFunc(found, func(cells []any) bool {
			return slices.ContainsFunc(equal, func(other []any) bool { return slices.Equal(cells, other) })
		})
		if i < 0 {
			diff, missing = append(diff, marked{'-', wanted}), missing+1
		} else {
			diff, found = append(diff, marked{' ', wanted}), slices.Delete(found, i, i+1)
		}
	}
	if missing+len(found) == 0 {
		return nil
	}
	for _, cells := range found {
		diff = append(diff, marked{'+', row{cells: cells}})
	}
	var report strings.Builder
	fmt.Fprintf(&report, "the rows differ: %d missing (-), %d not expected (+)", missing, len(found))
	printDiff(&report, diff)
	notes, err := b.texts(ctx, quietLosses)
	for _, note := range notes {
		fmt.Fprint(&report, "\nnote: ", note[0])
	}
	return errors.Join(b.at(s.line, errors.New(report.String())), err)
}

// quietLosses describes what changes a view's rows without an error, and so explains many a diff.
const quietLosses = `
	SELECT concat(relation, ' refused ', late_rows, ' late row(s); its watermark is ', watermark) FROM weir.watermarks WHERE late_rows > 0
	UNION ALL
	SELECT concat(name, ' gave NULL for ', error_count, ' failure(s), such as: ', error_sample) FROM weir.views WHERE error_count > 0
	ORDER BY 1`
