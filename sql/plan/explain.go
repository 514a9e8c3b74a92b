package plan

import (
	"fmt"
	"strings"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
)

// maxLabelBytes bounds the name of a computed column. Such names quote those of
// the columns below, so they could otherwise double at every level.
const maxLabelBytes = 63

// Name returns the kind of the node, as Explain begins its line.
func (n *Node) Name() string { return n.Op.name() }

// Explain draws a plan as a tree, a line per node, with each node's stream key
// if keys is set.
func (n *Node) Explain(relation func(RelationID) string, keys bool) []string {
	var lines []string
	var draw func(n *Node, first, rest string)
	draw = func(n *Node, first, rest string) {
		line := strings.TrimSpace(n.Op.name() + " " + n.describe(relation) + n.describeExpiry())
		if keys {
			line += "  [key: " + list(n.Columns, n.Key)
			if n.AppendOnly {
				line += "; append-only"
			}
			line += n.describeWatermarks() + "]"
		}
		lines = append(lines, first+line)
		for i, in := range n.Inputs {
			if i < len(n.Inputs)-1 {
				draw(in, rest+"├─ ", rest+"│  ")
			} else {
				draw(in, rest+"└─ ", rest+"   ")
			}
		}
	}
	draw(n, "", "")
	return lines
}

func (n *Node) describe(relation func(RelationID) string) string {
	var input []types.Field
	for _, in := range n.Inputs {
		input = append(input, in.Columns...)
	}
	output := list(n.Columns, Range(len(n.Columns)))
	switch op := n.Op.(type) {
	case *Scan:
		if op.Seek != nil {
			output += op.Seek.describe(relation)
		}
		return relation(op.Relation) + " " + output
	case *SourceScan:
		return relation(op.Relation) + " " + output
	case *Writes:
		return relation(op.Relation) + " " + output
	case *SystemScan:
		return op.View
	case *Values:
		return fmt.Sprintf("%s rows=%d", output, len(op.Rows))
	case *Project:
		return joined(op.Exprs, func(i int, e *expr.Expr) string {
			return aliased(format(e, input), n.Columns[i].Name)
		})
	case *Filter:
		return format(op.Predicate, input)
	case *DynamicFilter:
		return op.describe(n)
	case *Expand:
		return op.describe(n)
	case *PartialAggregate:
		return op.describe(n)
	case *Aggregate:
		return op.describe(input)
	case *Join:
		return op.describe(n, input)
	case *Recursion:
		if op.Distinct {
			return "distinct " + output
		}
		return output
	case *LastRound:
		return output
	case *Share:
		return fmt.Sprint("#", op.ID)
	case *Unnest:
		return op.describe(input)
	case *Exchange:
		if op.Broadcast {
			return "to all"
		}
		return "by " + list(input, op.Keys)
	case *Sort:
		return "by " + joined(op.Order, func(_ int, k SortKey) string { return k.format(input) })
	case *TopN:
		return op.describe(n)
	case *Window:
		return op.describe(n)
	case *Hold:
		return "until the watermark passes " + input[op.Column].Name
	case *Limit:
		if op.Count < 0 {
			return fmt.Sprintf("all offset %d", op.Offset)
		}
		return fmt.Sprintf("%d offset %d", op.Count, op.Offset)
	case *Materialize:
		if op.Upsert {
			return output + " upserting"
		}
		return output
	case *Outbox:
		if op.Net {
			return list(input, Range(op.Visible)) + " net by " + list(input, op.Key)
		}
		return list(input, Range(op.Visible))
	case *Clock:
		return op.describe()
	case *Remember:
		return op.describe(n)
	case *Deliver:
		return op.describe(n)
	case *Blackhole:
		return list(input, Range(op.Visible))
	}
	return ""
}

func (k SortKey) format(input []types.Field) string { return input[k.Column].Name + k.Direction() }

// Direction returns what follows the column in an ORDER BY.
func (k SortKey) Direction() (text string) {
	if k.Descending {
		text = " DESC"
	}
	switch {
	case k.NullsFirst && !k.Descending:
		text += " NULLS FIRST"
	case !k.NullsFirst && k.Descending:
		text += " NULLS LAST"
	}
	return text
}

func format(e *expr.Expr, input []types.Field) string {
	names := make([]string, len(input))
	for i, f := range input {
		names[i] = f.Name
	}
	return e.Format(names)
}

// aliased adds a column's name to the text that computes it, unless it is plain from that.
func aliased(text, name string) string {
	if _, unqualified, _ := strings.Cut(text, "."); name == shorten(text) || name == unqualified || name == "?column?" {
		return text
	}
	return text + " AS " + name
}

// Label names the column that e computes.
func Label(e *expr.Expr, input []types.Field) string {
	if e.Kind == expr.KindColumn && e.Column >= 0 {
		return input[e.Column].Name
	}
	return shorten(format(e, input))
}

func shorten(name string) string {
	if len(name) <= maxLabelBytes {
		return name
	}
	return strings.ToValidUTF8(name[:maxLabelBytes-3], "") + "..."
}

func list(fields []types.Field, columns []int) string {
	return joined(columns, func(_, c int) string { return fields[c].Name })
}

func joined[T any](items []T, text func(int, T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = text(i, item)
	}
	return "(" + strings.Join(parts, ", ") + ")"
}
