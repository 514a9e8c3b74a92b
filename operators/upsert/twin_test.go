package upsert

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/catalog"
)

const (
	twinColumns = `(k int PRIMARY KEY, v int, w int, gone bool, plain int,
		hits smallint, low int, high int, trail text, tags int[], total AS coalesce(plain, 0) + coalesce(hits, 0))`
	twinTTL = 40
	// null stands for NULL among integers, and is below them all, as a NULL version is.
	null = math.MinInt
)

// record is a row of twinColumns. An empty trail and nil tags are NULL.
type record struct {
	k, v, w, gone, plain, hits, low, high int
	trail                                 string
	tags                                  []int
}

func (r record) String() string {
	var words []string
	for _, n := range []int{r.k, r.v, r.w, r.gone, r.plain, r.hits, r.low, r.high} {
		words = append(words, strings.Replace(strconv.Itoa(n), strconv.Itoa(null), "NULL", 1))
	}
	words[3] = map[int]string{null: "NULL", 0: "f", 1: "t"}[r.gone]
	tags := "NULL"
	if r.tags != nil {
		tags = strings.NewReplacer("[", "{", " ", ",", "]", "}").Replace(fmt.Sprint(r.tags))
	}
	return fmt.Sprintf("%s %s %s %d", strings.Join(words, " "), cmp.Or(r.trail, "NULL"), tags, max(r.plain, 0)+max(r.hits, 0))
}

func drawRecord(random *rand.Rand) record {
	draw := func(n int) int {
		if random.IntN(4) == 0 {
			return null
		}
		return random.IntN(n)
	}
	r := record{k: random.IntN(25), v: draw(3), w: draw(2), gone: draw(5), plain: draw(9), hits: draw(15000), low: draw(99), high: draw(99)}
	if r.gone > 1 {
		r.gone = 0
	}
	if r.trail = []string{"", "a", "bc"}[random.IntN(3)]; random.IntN(3) > 0 {
		r.tags = []int{random.IntN(9), random.IntN(9)}[:random.IntN(3)]
	}
	return r
}

// options is one combination of a table's clauses.
type options struct {
	conflict                        catalog.Conflict
	versioned, deleted, ttl, merges bool
}

func (o options) String() string {
	text := "ON CONFLICT " + map[catalog.Conflict]string{catalog.Overwrite: "OVERWRITE", catalog.Ignore: "IGNORE", catalog.UpdateIfNotNull: "DO UPDATE IF NOT NULL"}[o.conflict]
	if o.versioned {
		text += " WITH VERSION COLUMN (v, w)"
	}
	text += " WITH ("
	if o.deleted {
		text += "deleted.column = gone, "
	}
	if o.ttl {
		text += fmt.Sprintf("key.ttl = '%d us', ", twinTTL)
	}
	if o.merges {
		text += "merge.increment = hits, merge.min = low, merge.max = high, merge.append = trail, merge.union = tags"
	}
	return text + ")"
}

func allOptions() []options {
	all := []options{{conflict: catalog.Ignore}, {conflict: catalog.Ignore, ttl: true}}
	for _, conflict := range []catalog.Conflict{catalog.Overwrite, catalog.UpdateIfNotNull} {
		for bits := range 16 {
			all = append(all, options{conflict, bits&1 != 0, bits&2 != 0, bits&4 != 0, bits&8 != 0})
		}
	}
	return all
}

// twin is the table as docs/tables.md describes it, in a map.
type twin struct {
	options
	slots    map[int]slot
	failures int
}

type slot struct {
	record
	tombstone bool
	written   int64
}

func (m *twin) write(r record, isUpdate bool, now int64) {
	old, exists := m.slots[r.k]
	live := exists && !old.tombstone
	exact := isUpdate && live
	older := m.versioned && exists && cmp.Or(cmp.Compare(r.v, old.v), cmp.Compare(r.w, old.w)) < 0
	switch {
	case !exact && (older || live && m.conflict == catalog.Ignore):
	case m.deleted && r.gone == 1 && m.versioned:
		m.slots[r.k] = slot{r, true, now}
	case m.deleted && r.gone == 1:
		delete(m.slots, r.k)
	case exact:
		m.slots[r.k] = slot{r, false, now}
	case live:
		m.slots[r.k] = slot{m.combine(old.record, r), false, now}
	default:
		m.slots[r.k] = slot{m.combine(record{v: null, w: null, gone: null, plain: null, hits: null, low: null, high: null}, r), false, now}
	}
}

func (m *twin) combine(old, r record) record {
	keep := func(to *int, stored int, merge func(a, b int) int) {
		merges := m.merges && merge != nil
		if *to == null && (merges || m.conflict == catalog.UpdateIfNotNull) {
			*to = stored
		} else if merges && stored != null {
			*to = merge(stored, *to)
		}
	}
	if !m.versioned {
		keep(&r.v, old.v, nil)
		keep(&r.w, old.w, nil)
	}
	keep(&r.gone, old.gone, nil)
	keep(&r.plain, old.plain, nil)
	keep(&r.low, old.low, func(a, b int) int { return min(a, b) })
	keep(&r.high, old.high, func(a, b int) int { return max(a, b) })
	keep(&r.hits, old.hits, func(a, b int) int {
		if a+b > math.MaxInt16 {
			m.failures++
			return a
		}
		return a + b
	})
	keeps := m.merges || m.conflict == catalog.UpdateIfNotNull
	if m.merges || keeps && r.trail == "" {
		r.trail = old.trail + r.trail
	}
	if keeps && r.tags == nil {
		r.tags = old.tags
	} else if m.merges {
		r.tags = append([]int{}, slices.Compact(slices.Sorted(slices.Values(slices.Concat(old.tags, r.tags))))...)
	}
	return r
}

// change applies a random request, and returns it as lines of a batch.
func (m *twin) change(random *rand.Rand, now int64) []string {
	r := drawRecord(random)
	switch random.IntN(12) {
	case 0:
		if !m.slots[r.k].tombstone {
			delete(m.slots, r.k)
		}
		return []string{"- " + r.String()}
	case 1:
		// The old half need not be the stored row: a record may have come between.
		m.write(r, true, now)
		return []string{"U- " + r.String(), "U+ " + r.String()}
	}
	m.write(r, false, now)
	return []string{"+ " + r.String()}
}

// barrier returns the rows and the number of tombstones that outlive now.
func (m *twin) barrier(now int64) (rows optest.Multiset, tombstones int) {
	rows = optest.Multiset{}
	for k, s := range m.slots {
		switch {
		case m.ttl && s.written+twinTTL <= now:
			delete(m.slots, k)
		case s.tombstone:
			tombstones++
		default:
			rows[s.String()]++
		}
	}
	return rows, tombstones
}

func TestAgreesWithItsTwin(t *testing.T) {
	for seed, o := range allOptions() {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Log(o)
			r := declare(t, twinColumns+o.String())
			optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
				churn(t, optest.Start(t, mode, build(r)), r, &twin{options: o, slots: map[int]slot{}}, rand.New(rand.NewPCG(uint64(seed), 0)))
			})
		})
	}
}

func churn(t *testing.T, h *optest.Harness, r *catalog.Relation, m *twin, random *rand.Rand) {
	h.Now = -100 // times before 1970 must be in order too
	for range 40 {
		committed := maps.Clone(m.slots)
		for range random.IntN(4) {
			var lines []string
			for range 1 + random.IntN(25) {
				lines = append(lines, m.change(random, h.Now)...)
			}
			h.Push(0, optest.Parse(t, r.Types(), lines...))
			h.Now += random.Int64N(3)
		}
		failures := len(slices.DeleteFunc(h.Log(), func(line string) bool { return !strings.HasPrefix(line, "failed") }))
		if failures != m.failures {
			t.Fatalf("%d failures, want %d", failures, m.failures)
		}
		if m.failures = 0; random.IntN(8) == 0 {
			h.Recover()
			m.slots = committed
		}
		h.Now += random.Int64N(20)
		h.Barrier()
		rows, tombstones := m.barrier(h.Now)
		if h.Expect(rows); h.Keys(rowsTable) != len(rows) || h.Keys(tombstonesTable) != tombstones {
			t.Fatalf("%d rows and %d tombstones are stored, want %d and %d", h.Keys(rowsTable), h.Keys(tombstonesTable), len(rows), tombstones)
		}
		if random.IntN(6) == 0 {
			h.Recover()
		}
	}
	if m.ttl {
		h.Now += twinTTL
		h.Barrier()
		expectNoState(t, h)
	}
}
