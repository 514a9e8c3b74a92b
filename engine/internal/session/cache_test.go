package session

import (
	"testing"

	"github.com/weirdb/weir/storage/budget"
)

func TestACacheKeepsWhatWasUsedLast(t *testing.T) {
	b := budget.New(256 << 20)
	c := newCache[string, int](b)
	third := c.limit / 3
	expect := func(want [4]int, thirds int) {
		t.Helper()
		got := [4]int{c.get("a"), c.get("b"), c.get("c"), c.get("d")}
		if held := int(b.Used(budget.Caches)); got != want || held != thirds*third {
			t.Fatalf("it has %v in %d bytes, want %v in %d", got, held, want, thirds*third)
		}
	}
	for i, key := range []string{"a", "b", "c"} {
		c.put(key, i+1, third-entryBytes)
	}
	c.get("a")
	c.put("d", 4, third-entryBytes)
	expect([4]int{1, 0, 3, 4}, 3)
	c.put("d", 5, 2*third-entryBytes)
	expect([4]int{0, 0, 3, 5}, 3)
	c.put("d", 6, c.limit)
	expect([4]int{0, 0, 3, 0}, 1)
}
