package budget

import (
	"slices"
	"testing"
)

func TestPoolsAreLimitedApart(t *testing.T) {
	b := New(1 << 30)
	cache, segment := b.Open(Caches, "view"), b.Open(Segments, "view")
	if !cache.Add(b.Limit(Caches)) || cache.Add(1) {
		t.Error("a pool is not refused exactly above its limit")
	}
	if !segment.Set(5) {
		t.Error("a full pool refuses another")
	}
	cache.Close()
	cache.Add(100)
	if got, want := b.Usage(), []Usage{{Segments, "view", 5}}; !slices.Equal(got, want) || b.Used(Caches) != 0 {
		t.Errorf("usage is %v with %d in caches; want %v and none", got, b.Used(Caches), want)
	}
}

func TestLargeCachesEvictBeforeSmallOnes(t *testing.T) {
	b := New(1 << 30)
	large, small := b.Open(Caches, "large"), b.Open(Caches, "small")
	if !large.Keep(b.Limit(Caches)) || !small.Keep(1000) || large.Keep(b.Limit(Caches)) {
		t.Error("in a full pool the small cache should stay and the large one go")
	}
}
