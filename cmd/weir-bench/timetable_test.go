package main

import (
	"slices"
	"testing"
	"time"
)

func TestAStallCountsAgainstEveryEventThatItHeldUp(t *testing.T) {
	// An event is due every 100 ms. Those up to 0.9 s are the warm-up, and the last is due at 1.9 s.
	table := newTimetable(10, time.Second, time.Second)
	if err := table.observe(1150*time.Millisecond, [4]int64{3, 3, 3, 3}); err != nil || table.complete() {
		t.Fatalf("error %v, complete %v", err, table.complete())
	}
	if err := table.observe(3*time.Second, [4]int64{5, 5, 5, 5}); err != nil || !table.complete() {
		t.Fatalf("error %v, complete %v", err, table.complete())
	}
	want := []time.Duration{50, 150, 1100, 1200, 1300, 1400, 1500, 1600, 1700, 1800}
	for i := range want {
		want[i] *= time.Millisecond
	}
	if slices.Sort(table.delays); !slices.Equal(table.delays, want) {
		t.Fatalf("delays are %v, want %v", table.delays, want)
	}
	if p50, p99 := percentile(table.delays, 50), percentile(table.delays, 99); p50 != want[4] || p99 != want[9] {
		t.Errorf("p50 is %v and p99 is %v", p50, p99)
	}
}

func TestImpossibleCountsAreErrors(t *testing.T) {
	for name, counts := range map[string][4]int64{"lost": {1, 1, 0, 1}, "doubled": {1, 4, 1, 1}} {
		table := newTimetable(10, 0, time.Second)
		if err := table.observe(time.Second, [4]int64{1, 1, 1, 1}); err != nil {
			t.Fatal(err)
		}
		if table.observe(2*time.Second, counts) == nil {
			t.Errorf("%s events were accepted", name)
		}
	}
}
