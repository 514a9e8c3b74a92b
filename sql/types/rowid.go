package types

import (
	"cmp"
	"strconv"

	"github.com/weirdb/weir/sql/sqlerr"
)

// A row id prints as stream:sequence, for plans and tests. No client sends one.
var rowIDBehavior = behavior{
	parseText: refuseRowID,
	appendText: printer(func(dst []byte, id ID) []byte {
		return strconv.AppendUint(append(strconv.AppendUint(dst, id.Stream, 10), ':'), id.Sequence, 10)
	}),
	parseBinary:  refuseRowID,
	appendBinary: appendSame,
	compare: func(a, b []byte) int {
		x, y := Load[ID](a), Load[ID](b)
		return cmp.Or(cmp.Compare(x.Stream, y.Stream), cmp.Compare(x.Sequence, y.Sequence))
	},
}

func refuseRowID(_, _ []byte) ([]byte, error) { return nil, sqlerr.Unsupported("input of a row id") }
