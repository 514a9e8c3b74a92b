package fill

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// maxIdentifier is the length in bytes at which SQL cuts a name.
const maxIdentifier = 63

// Names are a field's own name and then its aliases.
type Names []string

// Pair returns the index of the offered field that each wanted one takes, or -1. None is
// taken twice. A name goes before an alias, and both before another letter case.
func Pair(wanted, offered []Names) []int {
	pairs, taken := slices.Repeat([]int{-1}, len(wanted)), make([]bool, len(offered))
	round := func(spellings func(Names) Names) {
		free := map[string]int{}
		for j, names := range slices.Backward(offered) {
			for _, name := range spellings(names) {
				if !taken[j] {
					free[name] = j
				}
			}
		}
		for i, names := range wanted {
			for _, name := range spellings(names) {
				if j, ok := free[name]; ok && pairs[i] < 0 && !taken[j] {
					pairs[i], taken[j] = j, true
				}
			}
		}
	}
	round(func(names Names) Names { return names[:1] })
	round(func(names Names) Names { return names })
	round(func(names Names) (folded Names) {
		for _, name := range names {
			folded = append(folded, strings.ToLower(name[:min(len(name), maxIdentifier)]))
		}
		return folded
	})
	return pairs
}

// NamesOf returns the name of each field.
func NamesOf(fields []types.Field) []Names {
	names := make([]Names, len(fields))
	for i, f := range fields {
		names[i] = Names{f.Name}
	}
	return names
}

// FieldsOf returns the name and the type of each column.
func FieldsOf(columns []catalog.Column) []types.Field {
	fields := make([]types.Field, len(columns))
	for i, c := range columns {
		fields[i] = types.Field{Name: c.Name, Type: c.Type}
	}
	return fields
}

// ShortName returns a type's name without its namespace or package.
func ShortName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// Unknown is the error for a word that is none of the known ones.
func Unknown(what, word string, known []string) error {
	known = slices.Sorted(slices.Values(known))
	err := sqlerr.New(sqlerr.InvalidParameterValue, "unknown %s: %q", what, word)
	if nearest := sqlerr.Nearest(word, known); nearest != "" {
		return err.WithHint("Did you mean %q?", nearest)
	} else if len(known) == 0 {
		return err.WithHint("There is none.")
	}
	return err.WithHint("Use one of: %.1000s.", strings.Join(known, ", "))
}
