//go:build simulation

package engine_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// fact is a row of a simulation. Every relation has these columns, so that any can feed
// any view. In SQL t is a timestamptz, and here its seconds since 1970.
type fact struct{ k, v, t int64 }

const factKeys, factValues = 16, 1000

// contents has the rows of some relations, by name. Neither it nor they are ever changed.
type contents map[string][]fact

func (c contents) with(name string, rows []fact) contents {
	changed := maps.Clone(c)
	changed[name] = rows
	return changed
}

func sortedFacts(rows []fact) []fact {
	return slices.SortedFunc(slices.Values(rows), func(a, b fact) int {
		return cmp.Or(cmp.Compare(b.v, a.v), cmp.Compare(a.k, b.k), cmp.Compare(a.t, b.t))
	})
}

func where(rows []fact, keep func(fact) bool) []fact {
	return slices.DeleteFunc(slices.Clone(rows), func(f fact) bool { return !keep(f) })
}

func each(rows []fact, expand func(fact) []fact) (out []fact) {
	for _, f := range rows {
		out = append(out, expand(f)...)
	}
	return out
}

func grouped[K comparable](rows []fact, key func(fact) K, reduce func([]fact) []fact) (out []fact) {
	groups := map[K][]fact{}
	for _, f := range rows {
		groups[key(f)] = append(groups[key(f)], f)
	}
	for _, group := range groups {
		out = append(out, reduce(group)...)
	}
	return out
}

// totals has the aggregates of some rows, which are 0 for none.
type totals struct{ count, sum, highest, earliest, latest int64 }

func total(rows []fact) (s totals) {
	for i, f := range rows {
		if i == 0 {
			s.earliest = f.t
		}
		s = totals{s.count + 1, s.sum + f.v, max(s.highest, f.v), min(s.earliest, f.t), max(s.latest, f.t)}
	}
	return s
}

func byKey(f fact) int64 { return f.k }

func firstFacts(rows []fact, n int) []fact { return sortedFacts(rows)[:min(n, len(rows))] }

func distinctFacts(rows []fact) []fact { return slices.Compact(sortedFacts(rows)) }

func partners(x fact, b []fact) []fact {
	return where(b, func(y fact) bool { return x.k == y.k && x.v%8 == y.v%8 })
}

// windowCounts counts rows by key and window, and gives each window's end.
func windowCounts(rows []fact, slide, size int64) []fact {
	copies := each(rows, func(f fact) (out []fact) {
		for end := f.t/slide*slide + slide; end <= f.t+size; end += slide {
			out = append(out, fact{k: f.k, t: end})
		}
		return out
	})
	return grouped(copies, func(f fact) fact { return f }, func(g []fact) []fact { return []fact{{g[0].k, int64(len(g)), g[0].t}} })
}

// shape is a query over relations {a} and {b}, and its slow and obvious twin.
type shape struct {
	sql     string
	compute func(a, b []fact, now int64) []fact
}

var copyShape = shape{"SELECT k, v, t FROM {a}", func(a, _ []fact, _ int64) []fact { return a }}

var shapes = []shape{
	copyShape,
	{"SELECT k, (sum(v) % 1000)::bigint AS v, max(t) AS t FROM {a} GROUP BY k", func(a, _ []fact, _ int64) []fact {
		return grouped(a, byKey, func(g []fact) []fact { return []fact{{g[0].k, total(g).sum % 1000, total(g).latest}} })
	}},
	{"SELECT v % 5 AS k, count(DISTINCT k) AS v, min(t) AS t FROM {a} GROUP BY v % 5", func(a, _ []fact, _ int64) []fact {
		return grouped(a, func(f fact) int64 { return f.v % 5 }, func(g []fact) []fact {
			keys := grouped(g, byKey, func(same []fact) []fact { return same[:1] })
			return []fact{{g[0].v % 5, int64(len(keys)), total(g).earliest}}
		})
	}},
	{"SELECT count(*) AS k, coalesce(max(v), 0) AS v, coalesce(min(t), to_timestamp(0)) AS t FROM {a}", func(a, _ []fact, _ int64) []fact {
		return []fact{{total(a).count, total(a).highest, total(a).earliest}}
	}},
	{"SELECT x.k, x.v + y.v AS v, y.t FROM {a} x JOIN {b} y ON x.k = y.k AND x.v % 8 = y.v % 8", func(a, b []fact, _ int64) []fact {
		return each(a, func(x fact) []fact {
			return each(partners(x, b), func(y fact) []fact { return []fact{{x.k, x.v + y.v, y.t}} })
		})
	}},
	{"SELECT x.k, coalesce(y.v, 1) AS v, x.t FROM {a} x LEFT JOIN {b} y ON x.k = y.k AND x.v % 8 = y.v % 8", func(a, b []fact, _ int64) []fact {
		return each(a, func(x fact) []fact {
			if len(partners(x, b)) == 0 {
				return []fact{{x.k, 1, x.t}}
			}
			return each(partners(x, b), func(y fact) []fact { return []fact{{x.k, y.v, x.t}} })
		})
	}},
	{"SELECT x.k, y.v, x.t FROM {a} x JOIN {b} y ON x.k = y.k AND y.t BETWEEN x.t AND x.t + interval '2 minutes'", func(a, b []fact, _ int64) []fact {
		return each(a, func(x fact) []fact {
			near := where(b, func(y fact) bool { return x.k == y.k && x.t <= y.t && y.t <= x.t+120 })
			return each(near, func(y fact) []fact { return []fact{{x.k, y.v, x.t}} })
		})
	}},
	{"SELECT k, v, t FROM {a} x WHERE NOT EXISTS (SELECT FROM {b} y WHERE x.k = y.k AND x.v % 8 = y.v % 8)", func(a, b []fact, _ int64) []fact {
		return where(a, func(x fact) bool { return len(partners(x, b)) == 0 })
	}},
	{"SELECT k, v, t FROM {a} UNION ALL SELECT k, v, t FROM {b}", func(a, b []fact, _ int64) []fact { return slices.Concat(a, b) }},
	{"SELECT k, v, t FROM {a} EXCEPT SELECT k, v, t FROM {b} WHERE v % 2 = 0", func(a, b []fact, _ int64) []fact {
		return where(distinctFacts(a), func(f fact) bool { return f.v%2 != 0 || !slices.Contains(b, f) })
	}},
	{"SELECT k, v, t FROM {a} ORDER BY v DESC, k, t LIMIT 5", func(a, _ []fact, _ int64) []fact { return firstFacts(a, 5) }},
	{"SELECT k, v, t FROM (SELECT k, v, t, row_number() OVER (PARTITION BY k ORDER BY v DESC, t) AS n FROM {a}) x WHERE n <= 2", func(a, _ []fact, _ int64) []fact {
		return grouped(a, byKey, func(g []fact) []fact { return firstFacts(g, 2) })
	}},
	{"SELECT k, (sum(v) OVER (PARTITION BY k ORDER BY t))::bigint AS v, t FROM {a}", func(a, _ []fact, _ int64) []fact {
		return each(a, func(x fact) []fact {
			return []fact{{x.k, total(where(a, func(y fact) bool { return x.k == y.k && y.t <= x.t })).sum, x.t}}
		})
	}},
	{"SELECT k, v, t FROM {a} WHERE t > now() - interval '1 hour' AND t <= now()", func(a, _ []fact, now int64) []fact {
		return where(a, func(f fact) bool { return now-3600 < f.t && f.t <= now })
	}},
	{"SELECT k, v, t FROM {a} WHERE v > (SELECT avg(v) FROM {b})", func(a, b []fact, _ int64) []fact {
		s := total(b)
		return where(a, func(f fact) bool { return f.v*s.count > s.sum })
	}},
	{"SELECT k, count(*) AS v, window_end AS t FROM HOP({a}, t, interval '20 minutes', interval '1 hour') GROUP BY k, window_end", func(a, _ []fact, _ int64) []fact {
		return windowCounts(a, 1200, 3600)
	}},
}

// simView is a relation that others can read: a table or a source, of depth 0, or a view or an index.
type simView struct {
	// id outlasts a change of name or of query. Mark is in the present definition, and in no other.
	id, name, mark string
	shape          shape
	a, b           string // the ids of its inputs
	depth          int
	isIndex        bool
}

// maxViewDepth keeps joins of joins small.
const maxViewDepth = 2

// simSchema lists each relation after its inputs. It is never changed.
type simSchema []simView

// recompute adds every view's rows to those of the tables and the sources.
func (s simSchema) recompute(inputs contents, now int64) contents {
	byID, byName := maps.Clone(inputs), contents{}
	for _, v := range s {
		if v.depth > 0 {
			byID[v.id] = v.shape.compute(byID[v.a], byID[v.b], now)
			byName[v.name] = byID[v.id]
		}
	}
	return byName
}

// pick returns a relation that suits, if there is one.
func (s simSchema) pick(r *rand.Rand, suits func(simView) bool) (simView, bool) {
	suited := slices.DeleteFunc(slices.Clone(s), func(v simView) bool { return !suits(v) })
	if len(suited) == 0 {
		return simView{}, false
	}
	return suited[r.IntN(len(suited))], true
}

// define gives v a random query over relations of less than some depth, and returns its text.
func (s simSchema) define(r *rand.Rand, v *simView, depth int) string {
	readable := func(input simView) bool { return !input.isIndex && input.depth < depth }
	a, _ := s.pick(r, readable)
	b, _ := s.pick(r, readable)
	if v.shape = shapes[r.IntN(len(shapes))]; !strings.Contains(v.shape.sql, "{b}") {
		b = a
	}
	v.a, v.b, v.depth = a.id, b.id, max(v.depth, a.depth+1, b.depth+1)
	return fmt.Sprintf("SELECT k, v, t FROM (%s) AS %s", strings.NewReplacer("{a}", a.name, "{b}", b.name).Replace(v.shape.sql), v.mark)
}

// without leaves a relation out, with all that depends on it.
func (s simSchema) without(id string) (left simSchema) {
	gone := map[string]bool{id: true}
	for _, v := range s {
		if gone[v.id] = gone[v.id] || gone[v.a] || gone[v.b]; !gone[v.id] {
			left = append(left, v)
		}
	}
	return left
}

func (s simSchema) with(v simView) simSchema {
	changed := append(slices.DeleteFunc(slices.Clone(s), func(old simView) bool { return old.id == v.id }), v)
	slices.SortStableFunc(changed, func(a, b simView) int { return cmp.Compare(a.depth, b.depth) })
	return changed
}

// randomDDL returns a statement and what it makes of the schema. The name has not been used.
func (s simSchema) randomDDL(r *rand.Rand, name string) (string, simSchema) {
	old, exists := s.pick(r, func(v simView) bool { return v.depth > 0 && !v.isIndex })
	switch choice := r.IntN(12); {
	case !exists || choice < 5:
		v := simView{id: name, name: name, mark: "as_" + name}
		query := s.define(r, &v, maxViewDepth)
		return fmt.Sprintf("CREATE MATERIALIZED VIEW %s AS %s", name, query), s.with(v)
	case choice == 5:
		index := simView{id: name, name: name, mark: name, shape: copyShape, a: old.id, b: old.id, depth: old.depth + 1, isIndex: true}
		return fmt.Sprintf("CREATE INDEX %s ON %s (v)", name, old.name), s.with(index)
	case choice == 6:
		return "DROP MATERIALIZED VIEW " + old.name + " CASCADE", s.without(old.id)
	case choice == 7:
		return "REFRESH MATERIALIZED VIEW " + old.name, s
	case choice == 8:
		old.mark = "as_" + name
		query := s.define(r, &old, old.depth)
		return fmt.Sprintf("CREATE OR REPLACE MATERIALIZED VIEW %s AS %s", old.name, query), s.with(old)
	case choice == 9:
		statement := fmt.Sprintf("ALTER MATERIALIZED VIEW %s RENAME TO %s", old.name, name)
		old.name = name
		return statement, s.with(old)
	case choice == 10:
		return fmt.Sprintf("ALTER MATERIALIZED VIEW %s SET PARALLELISM = %d", old.name, 1+r.IntN(4)), s
	}
	return fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s int", keyedTables[r.IntN(len(keyedTables))], name), s
}

// The tables that statements write. The keyed ones have k as their primary key.
var keyedTables = []string{"stock", "prices"}

const journalTable = "journal"

// simWrite is some SQL, and what it makes of the tables.
type simWrite struct {
	sql   string
	apply func(contents) contents
}

// randomWrite returns a statement, or a transaction of two.
func randomWrite(r *rand.Rand, now int64) simWrite {
	first := randomStatement(r, now)
	if r.IntN(3) > 0 {
		return first
	}
	second := randomStatement(r, now)
	if r.IntN(5) == 0 {
		return simWrite{"BEGIN; " + first.sql + "; " + second.sql + "; ROLLBACK", func(c contents) contents { return c }}
	}
	return simWrite{"BEGIN; " + first.sql + "; " + second.sql + "; COMMIT", func(c contents) contents { return second.apply(first.apply(c)) }}
}

func randomStatement(r *rand.Rand, now int64) simWrite {
	table, residue, delta := keyedTables[r.IntN(len(keyedTables))], r.Int64N(3), r.Int64N(factValues)
	switch r.IntN(6) {
	case 0:
		return simWrite{fmt.Sprintf("DELETE FROM %s WHERE v %% 3 = %d", table, residue), func(c contents) contents {
			return c.with(table, where(c[table], func(f fact) bool { return f.v%3 != residue }))
		}}
	case 1:
		return simWrite{fmt.Sprintf("UPDATE %s SET v = (v + %d) %% %d, padding = NULL WHERE k %% 3 = %d", table, delta, factValues, residue), func(c contents) contents {
			return c.with(table, each(c[table], func(f fact) []fact {
				if f.k%3 == residue {
					f.v = (f.v + delta) % factValues
				}
				return []fact{f}
			}))
		}}
	case 2:
		table = journalTable
	}
	// A commit of over 2 MiB goes to the store as files, and a smaller one through its log.
	count, padding := 1+r.IntN(12), 0
	if table != journalTable && r.IntN(10) == 0 {
		count, padding = 6, 400_000
	}
	rows, texts := make([]fact, count), make([]string, count)
	for i, k := range r.Perm(factKeys)[:count] {
		rows[i] = fact{int64(k), r.Int64N(factValues), now - 5400 + r.Int64N(7200)}
		texts[i] = fmt.Sprintf("(%d, %d, to_timestamp(%d), repeat('x', %d))", rows[i].k, rows[i].v, rows[i].t, padding)
	}
	return simWrite{fmt.Sprintf("INSERT INTO %s (k, v, t, padding) VALUES %s", table, strings.Join(texts, ", ")), func(c contents) contents {
		if table == journalTable {
			return c.with(table, slices.Concat(c[table], rows))
		}
		return c.with(table, lastOfEachKey(slices.Concat(c[table], rows)))
	}}
}

func lastOfEachKey(rows []fact) []fact {
	return grouped(rows, byKey, func(g []fact) []fact { return g[len(g)-1:] })
}
