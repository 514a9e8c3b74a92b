package parser

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// A TimeWindow is TUMBLE, HOP or GAP_FILL in FROM. The grammar takes it for a function,
// and its relation for a column.
type TimeWindow struct {
	Name string
	Call *pg.FuncCall
	// Relation is nil if the first argument is not a name.
	Relation *pg.RangeVar
}

// AsTimeWindow returns the window that an item of FROM is, or nil.
func AsTimeWindow(n *pg.RangeFunction) *TimeWindow {
	call := n.Functions[0].GetList().Items[0].GetFuncCall()
	if len(n.Functions) > 1 || len(call.GetFuncname()) != 1 || len(call.Args) == 0 {
		return nil
	}
	w := &TimeWindow{Name: call.Funcname[0].GetString_().GetSval(), Call: call}
	if w.Name != "tumble" && w.Name != "hop" && w.Name != "gap_fill" {
		return nil
	}
	ref := call.Args[0].GetColumnRef()
	var parts []string
	for _, field := range ref.GetFields() {
		parts = append(parts, field.GetString_().GetSval())
	}
	if len(parts) > 0 && len(parts) <= 3 && !slices.Contains(parts, "") {
		parts = append(make([]string, 3-len(parts)), parts...)
		w.Relation = &pg.RangeVar{Catalogname: parts[0], Schemaname: parts[1], Relname: parts[2], Inh: true, Alias: n.Alias, Location: ref.Location}
	}
	return w
}
