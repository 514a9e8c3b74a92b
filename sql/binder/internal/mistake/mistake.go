// Package mistake words the errors that several parts of the binder give. It is not part
// of weir's public API.
package mistake

import "github.com/weirdb/weir/sql/sqlerr"

// Suggesting adds to err the known name that name may misspell.
func Suggesting(err *sqlerr.Error, name string, known []string) *sqlerr.Error {
	if near := sqlerr.Nearest(name, known); near != "" {
		return err.WithHint(`Perhaps you meant "%s".`, near)
	}
	return err
}

// InvalidTable is for a definition that contradicts itself.
func InvalidTable(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidTableDefinition, format, args...)
}

// DuplicateColumn is for a list that has a column twice.
func DuplicateColumn(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.DuplicateColumn, `column "%s" specified more than once`, name)
}
