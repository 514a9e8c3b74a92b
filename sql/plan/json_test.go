package plan

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
)

// everyOperation returns a chain that has each operation, with every field set.
func everyOperation() *Node {
	column, value := expr.Column(0, types.Bool), types.TextValue("é\"")
	var inputs []*Node
	for _, op := range []Op{
		&Scan{Relation: 1, Columns: []int{2}, Seek: &Seek{Index: 4, Lookup: true, Equal: [][]types.Value{{value}}, Low: &Edge{value, true}, High: &Edge{Value: value}}, Progress: 3},
		&SourceScan{Relation: 1, Columns: []int{2}, Reader: 3},
		&SystemScan{View: "views"},
		&Writes{Relation: 1},
		&Values{Rows: [][]*expr.Expr{{expr.Const(value), expr.Const(types.Null(types.Date))}}, Emitted: 1},
		&Project{Exprs: []*expr.Expr{column}},
		&Filter{Predicate: expr.And(column, column)},
		&DynamicFilter{Predicate: column, Bounds: []Bound{{Expr: column, Value: column, Horizon: column, State: 1}}, Distribution: []int{2}, Applied: 3},
		&Aggregate{Group: []int{1}, Calls: []AggregateCall{{Name: "min", Args: []int{2}, Filter: -1, Order: []SortKey{{Column: 1}}, Distinct: true, Values: 3, Seen: 5}}, State: 4, Partial: true, Once: true, Until: new(0)},
		&PartialAggregate{Columns: []int{1}, Group: []int{2}, Calls: []AggregateCall{{Name: "count", Filter: -1}}, Eager: true},
		&Expand{Keys: []int{1}, Sets: [][]int{{0}}},
		&Join{Kind: FullJoin, Keys: [2][]int{{1}, {2}}, Condition: column, Output: []int{3}, State: [2]TableID{4, 5}},
		&Union{},
		&Exchange{Keys: []int{1}, Broadcast: true},
		&Sort{Order: []SortKey{{Column: 1, Descending: true, NullsFirst: true}}},
		&Limit{Offset: 1, Count: -1},
		&TopN{Partition: []int{1}, Order: []SortKey{{Column: 2}}, Offset: 3, Count: 4, Ties: WithTies, Spread: []int{5}, KeepFirst: true, State: 6, Tail: 7},
		&Window{Partition: []int{1}, Order: []SortKey{{Column: 2}}, State: 3, Calls: []WindowCall{{
			AggregateCall: AggregateCall{Name: "lag", Args: []int{4}}, Buckets: 5, Nth: 6, IgnoreNulls: true,
			Frame: Frame{Unit: RowsFrame, Start: FrameEdge{Unbounded: true}, End: FrameEdge{Offset: &value, Preceding: true}, Exclude: ExcludeTies},
		}}},
		&Materialize{Upsert: true},
		&Blackhole{Visible: 1, Totals: 2},
	} {
		inputs = []*Node{{Op: op, Inputs: inputs, Columns: []types.Field{{Name: "a", Type: types.RowID}}, Key: []int{0}, AppendOnly: true}}
	}
	return inputs[0]
}

func TestPlanSurvivesJSON(t *testing.T) {
	data, err := json.Marshal(everyOperation())
	if err != nil {
		t.Fatal(err)
	}
	var loaded *Node
	if err := json.Unmarshal(data, &loaded); err != nil || !reflect.DeepEqual(loaded, everyOperation()) {
		t.Errorf("%s\nreads back as another plan: %v", data, err)
	}
}

func TestUnknownOperationIsRefused(t *testing.T) {
	err := json.Unmarshal([]byte(`{"Op": "Union", "Args": {}, "Inputs": [{"Op": "Teleport", "Args": {}}]}`), new(Node))
	if err == nil || !strings.Contains(err.Error(), `"Teleport"`) {
		t.Errorf("got %v", err)
	}
}

func TestCloneSharesNothingThatPassesChange(t *testing.T) {
	original := everyOperation()
	clone := original.Clone()
	if !reflect.DeepEqual(clone, original) {
		t.Fatal("the clone differs")
	}
	for _, id := range clone.Tables() {
		*id = 99
	}
	clone.Walk(func(n *Node) {
		n.Key[0], n.Columns[0].Name = 99, "b"
		for _, place := range n.Expressions() {
			*place = nil
		}
		if join, ok := n.Op.(*Join); ok {
			join.Keys[1][0] = 99
		}
	})
	if !reflect.DeepEqual(original, everyOperation()) {
		t.Error("changing the clone changed the original")
	}
}
