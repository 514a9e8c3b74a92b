package keysort

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

// shapes make keys that part early, late, by length alone, one at a time, or not at all.
var shapes = map[string]func(r *rand.Rand, i int) []byte{
	"random":    func(r *rand.Rand, _ int) []byte { return binary.BigEndian.AppendUint64(nil, r.Uint64()) },
	"ascending": func(_ *rand.Rand, i int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(i)) },
	"repeated":  func(r *rand.Rand, _ int) []byte { return []byte{byte(r.IntN(3))} },
	"zeros":     func(r *rand.Rand, _ int) []byte { return make([]byte, r.IntN(70)) },
	"stairs":    func(_ *rand.Rand, i int) []byte { return append(make([]byte, i%600), 1) },
	"grouped": func(r *rand.Rand, i int) []byte {
		key := binary.BigEndian.AppendUint64([]byte{byte(r.IntN(2)), 5}, uint64(r.IntN(2)*r.IntN(1000)))
		return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(key, uint64(i/100)), uint32(i))
	},
	"two letters": func(r *rand.Rand, _ int) []byte {
		key := make([]byte, r.IntN(50))
		for i := range key {
			key[i] = byte(r.IntN(20) / 19 * 0xff)
		}
		return key
	},
}

func generate(shape func(*rand.Rand, int) []byte, n int) (keys [][]byte, entries []Entry) {
	r := rand.New(rand.NewPCG(1, uint64(n)))
	for i := range n {
		keys = append(keys, shape(r, i))
		entries = append(entries, New(keys[i], uint64(i)))
	}
	return keys, entries
}

func TestSortAgreesWithAStableComparisonSort(t *testing.T) {
	for name, shape := range shapes {
		for _, n := range []int{0, 1, 2, fewEntries, fewEntries + 1, 300, 20_000} {
			keys, got := generate(shape, n)
			want := slices.Clone(got)
			slices.SortStableFunc(want, func(x, y Entry) int { return bytes.Compare(keys[x.Ref], keys[y.Ref]) })
			if Sort(got, func(ref uint64) []byte { return keys[ref] }); !slices.Equal(got, want) {
				t.Errorf("%d %s keys are out of order, or their heads have changed", n, name)
			}
		}
	}
}

func BenchmarkSort(b *testing.B) {
	for _, name := range []string{"random", "grouped"} {
		keys, entries := generate(shapes[name], 500_000)
		work := slices.Clone(entries)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				copy(work, entries)
				Sort(work, func(ref uint64) []byte { return keys[ref] })
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(work)), "ns/key")
		})
	}
}
