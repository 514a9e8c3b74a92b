package plan

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/weirdb/weir/sql/types"
)

// ops lists every operation that a stored plan may name.
var ops = []Op{
	(*Expand)(nil), (*PartialAggregate)(nil),
	(*Scan)(nil), (*SourceScan)(nil), (*SystemScan)(nil), (*Writes)(nil), (*Values)(nil),
	(*Project)(nil), (*Filter)(nil), (*DynamicFilter)(nil), (*Aggregate)(nil), (*Join)(nil), (*Union)(nil), (*Unnest)(nil), (*Share)(nil),
	(*Exchange)(nil), (*Sort)(nil), (*Limit)(nil), (*Materialize)(nil), (*Blackhole)(nil),
	(*TopN)(nil), (*Window)(nil), (*Hold)(nil),
	(*Outbox)(nil),
	(*Changelog)(nil), (*Deliver)(nil), (*Clock)(nil), (*Remember)(nil),
}

// storedNode is the JSON form of a Node. A whole tree is converted at its root,
// because a Marshaler at every level would scan each subtree once per ancestor.
type storedNode struct {
	Op         string
	Args       json.RawMessage
	Columns    []types.Field
	Key        []int
	AppendOnly bool         `json:",omitempty"`
	Watermarks []Watermark  `json:",omitempty"`
	Expiry     *Watermark   `json:",omitempty"`
	Inputs     []storedNode `json:",omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (n *Node) MarshalJSON() ([]byte, error) {
	var s storedNode
	if err := s.store(n); err != nil {
		return nil, err
	}
	return json.Marshal(s)
}

// UnmarshalJSON implements json.Unmarshaler.
func (n *Node) UnmarshalJSON(data []byte) error {
	var s storedNode
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	return s.load(n)
}

func (s *storedNode) store(n *Node) error {
	args, err := json.Marshal(n.Op)
	if err != nil {
		return err
	}
	*s = storedNode{Op: n.Op.name(), Args: args, Columns: n.Columns, Key: n.Key, AppendOnly: n.AppendOnly, Watermarks: n.Watermarks, Expiry: n.Expiry}
	s.Inputs = make([]storedNode, len(n.Inputs))
	for i, in := range n.Inputs {
		if err := s.Inputs[i].store(in); err != nil {
			return err
		}
	}
	return nil
}

func (s *storedNode) load(n *Node) error {
	*n = Node{Columns: s.Columns, Key: s.Key, AppendOnly: s.AppendOnly, Watermarks: s.Watermarks, Expiry: s.Expiry}
	for _, op := range ops {
		if op.name() == s.Op {
			n.Op = blank(op)
		}
	}
	if n.Op == nil {
		return fmt.Errorf("unknown plan operation %q", s.Op)
	}
	if err := json.Unmarshal(s.Args, n.Op); err != nil {
		return fmt.Errorf("plan operation %s: %w", s.Op, err)
	}
	for i := range s.Inputs {
		n.Inputs = append(n.Inputs, new(Node))
		if err := s.Inputs[i].load(n.Inputs[i]); err != nil {
			return err
		}
	}
	return nil
}

// blank returns a zero operation of the same type as op.
func blank(op Op) Op { return reflect.New(reflect.TypeOf(op).Elem()).Interface().(Op) }
