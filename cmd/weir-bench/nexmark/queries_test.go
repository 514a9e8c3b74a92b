package nexmark

import (
	"slices"
	"strings"
	"testing"
)

func TestAllQueriesComeInNumericOrder(t *testing.T) {
	queries, err := Queries()
	if err != nil {
		t.Fatal(err)
	}
	position := func(name string) int {
		return slices.IndexFunc(queries, func(q Query) bool { return q.Name == name })
	}
	if position("q0") != 0 || position("q4") > position("q17") || position("q17.flink") >= 0 {
		t.Errorf("the queries are %v", queries)
	}
}

func TestFlinkGetsItsOwnTextOnlyWhereThereIsOne(t *testing.T) {
	queries, err := Queries("q0", " Q17")
	if err != nil {
		t.Fatal(err)
	}
	if q := queries[0]; q.SQL(Flink) != q.SQL(Weir) {
		t.Errorf("q0 for Flink is %s", q.SQL(Flink))
	}
	if q := queries[1]; !strings.Contains(q.SQL(Flink), "date_format(") || !strings.Contains(q.SQL(Weir), "to_char(") {
		t.Errorf("q17 is %s and %s", q.SQL(Weir), q.SQL(Flink))
	}
}

func TestAnUnknownQueryListsTheKnownOnes(t *testing.T) {
	if _, err := Queries("q999"); err == nil || !strings.Contains(err.Error(), "q0, q1") {
		t.Errorf("got %v", err)
	}
}
