//go:build integration

package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// twin is one change, in the words of each database. PostgreSQL's tables have no
// primary keys: its SQL spells out that a row replaces the one with the same key.
type twin struct{ weir, postgres string }

func same(sql string) twin { return twin{sql, sql} }

type randomTable struct {
	name    string
	columns []randomColumn
	// keyWidth is the number of leading columns that make the primary key.
	keyWidth int
}

type randomColumn struct {
	name, sqlType string
	domain        domain
}

// domain makes the values of a column.
type domain struct {
	// usual draws one of a few values.
	usual func(*rand.Rand) string
	// flood is the value for the i-th row of a flood, which few others share.
	flood func(i int) string
}

const (
	floodRows = 2500 // several batches
	// floodKeys is the least k of a flood, and beyond the reach of other rows.
	floodKeys = 1000
)

var (
	identifier = domain{
		func(r *rand.Rand) string { return strconv.Itoa(r.IntN(30)) },
		func(i int) string { return strconv.Itoa(floodKeys + i) },
	}
	joinKey = domain{
		func(r *rand.Rand) string { return strconv.Itoa(r.IntN(7)) },
		func(i int) string { return strconv.Itoa(floodKeys + i/2) },
	}
	label = domain{
		func(r *rand.Rand) string { return []string{"''", "'p'", "'pq'", "'q'", "'r'"}[r.IntN(5)] },
		func(i int) string { return fmt.Sprintf("'z%03d'", i%701) },
	}
	amount = domain{
		func(r *rand.Rand) string { return strconv.Itoa(r.IntN(13) - 4) },
		func(i int) string { return strconv.Itoa(i % 17) },
	}
	// quarters add up exactly in any order, also as floats.
	quarters = domain{
		func(r *rand.Rand) string { return fmt.Sprint(float64(r.IntN(41)-16) / 4) },
		func(i int) string { return fmt.Sprint(float64(i%23) / 4) },
	}
)

func (t *randomTable) key() string {
	var names []string
	for _, c := range t.columns[:t.keyWidth] {
		names = append(names, c.name)
	}
	return strings.Join(names, ", ")
}

func (t *randomTable) create() twin {
	var columns []string
	for _, c := range t.columns {
		columns = append(columns, c.name+" "+c.sqlType)
	}
	head := "CREATE TABLE " + t.name + " (" + strings.Join(columns, ", ")
	if t.keyWidth == 0 {
		return same(head + ")")
	}
	return twin{head + ", PRIMARY KEY (" + t.key() + "))", head + ")"}
}

func (t *randomTable) value(r *rand.Rand, column int) string {
	if column >= t.keyWidth && r.IntN(7) == 0 {
		return "NULL"
	}
	return t.columns[column].domain.usual(r)
}

func (t *randomTable) condition(r *rand.Rand) string {
	c := t.columns[r.IntN(len(t.columns))]
	switch r.IntN(12) {
	case 0:
		return "true"
	case 1:
		return c.name + " IS NULL"
	case 2, 3:
		return c.name + " <= " + c.domain.usual(r)
	case 4, 5:
		return fmt.Sprintf("k %% 2 = %d AND %s <> %s", r.IntN(2), c.name, c.domain.usual(r))
	}
	return fmt.Sprintf("%s IN (%s, %s)", c.name, c.domain.usual(r), c.domain.usual(r))
}

func (t *randomTable) write(r *rand.Rand) twin {
	switch n := r.IntN(10); {
	case n < 4:
		return t.insert(1+r.IntN(12), func(_, column int) string { return t.value(r, column) })
	case n < 6:
		return same("DELETE FROM " + t.name + " WHERE " + t.condition(r))
	case n < 7 && t.keyWidth > 0:
		return t.move([]string{" + 1", " - 1", " # 1", " # 6"}[r.IntN(4)], t.condition(r))
	}
	var assignments []string
	for _, i := range r.Perm(len(t.columns) - t.keyWidth)[:1+r.IntN(min(2, len(t.columns)-t.keyWidth))] {
		c, value := t.columns[t.keyWidth+i], t.value(r, t.keyWidth+i)
		if c.sqlType != "text" && r.IntN(2) == 0 {
			value = fmt.Sprintf("%s + %d", c.name, r.IntN(3)-1)
		}
		assignments = append(assignments, c.name+" = "+value)
	}
	return same("UPDATE " + t.name + " SET " + strings.Join(assignments, ", ") + " WHERE " + t.condition(r))
}

// insert may repeat a key, and then the last row with it counts.
func (t *randomTable) insert(count int, value func(row, column int) string) twin {
	var all, kept, keys []string
	for i := range count {
		values := make([]string, len(t.columns))
		for column := range values {
			values[column] = value(i, column)
		}
		row, key := "("+strings.Join(values, ", ")+")", "("+strings.Join(values[:t.keyWidth], ", ")+")"
		all = append(all, row)
		if at := slices.Index(keys, key); at >= 0 {
			kept[at] = row
		} else {
			kept, keys = append(kept, row), append(keys, key)
		}
	}
	head := "INSERT INTO " + t.name + " VALUES "
	if t.keyWidth == 0 {
		return same(head + strings.Join(all, ", "))
	}
	return twin{
		head + strings.Join(all, ", "),
		fmt.Sprintf("DELETE FROM %s WHERE (%s) IN (VALUES %s); %s%s", t.name, t.key(), strings.Join(keys, ", "), head, strings.Join(kept, ", ")),
	}
}

// move changes the first column by an operation that keeps distinct values distinct.
// A row may land on the old key of one that moves too, or replace one that stays.
func (t *randomTable) move(operation, condition string) twin {
	first := t.columns[0].name
	update := fmt.Sprintf("UPDATE %s SET %s = %[2]s%s WHERE %s", t.name, first, operation, condition)
	if t.keyWidth == 0 {
		return same(update)
	}
	return twin{update, fmt.Sprintf("DELETE FROM %s WHERE (%s) IS NOT TRUE AND (%s) IN (SELECT %s FROM %[1]s WHERE %[2]s); %[5]s",
		t.name, condition, t.key(), first+operation+strings.TrimPrefix(t.key(), first), update)}
}

func (t *randomTable) flood(r *rand.Rand) twin {
	return t.insert(floodRows-r.IntN(floodRows/2), func(row, column int) string { return t.columns[column].domain.flood(row) })
}

// stir changes most rows of a flood.
func (t *randomTable) stir(r *rand.Rand) twin {
	condition := fmt.Sprintf("k >= %d", floodKeys+r.IntN(100))
	if last := t.columns[len(t.columns)-1].name; r.IntN(2) == 0 {
		return same(fmt.Sprintf("UPDATE %s SET %s = %[2]s + 1 WHERE %s", t.name, last, condition))
	}
	return t.move(" + 1", condition)
}

func (t *randomTable) ebb() twin {
	return same(fmt.Sprintf("DELETE FROM %s WHERE k >= %d", t.name, floodKeys))
}
