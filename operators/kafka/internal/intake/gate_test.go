package intake

import "testing"

func TestGateServesInOrder(t *testing.T) {
	g := Gate{size: 10}
	var order string
	ask := func(name string, bytes int) *Claim { return g.Ask(bytes, func() { order += name }) }
	a, huge, b, c := ask("a", 6), ask("H", 11), ask("b", 1), ask("c", 1)
	b.Release()
	if order != "a" {
		t.Fatalf("granted %q", order)
	}
	a.Release()
	if order != "aH" {
		t.Fatalf("granted %q", order)
	}
	huge.Release()
	if c.Release(); order != "aHc" || g.used != 0 {
		t.Fatalf("granted %q, and %d bytes are in use", order, g.used)
	}
}
