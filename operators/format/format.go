// Package format turns the records of a topic into columns. Each encoding has
// a package of its own below this one. It is not part of weir's public API.
package format

import (
	"slices"

	"github.com/weirdb/weir/operators/format/json"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Decoder reads records of one declaration. It serves one goroutine at a time.
type Decoder interface {
	// Decode appends one value to each column, or appends none and says which
	// field was refused and why. into is parallel to the declared columns, with
	// nil for those that nobody uses. They are checked all the same, so whether
	// a record is accepted depends on the declaration alone. A nil record is a
	// tombstone. The record is only lent.
	Decode(record []byte, into []*batch.Column) error
	// Capacity returns the bytes that the decoder's buffers occupy.
	Capacity() int
	// Release lets go of those buffers. The decoder can still be used.
	Release()
}

// The formats. Under Upsert a record replaces the row that its key names, or
// deletes that row if it has no value.
const (
	Plain  = "PLAIN"
	Upsert = "UPSERT"
)

// The names that other systems give to formats and encodings, so that one that
// weir lacks is not taken for a misspelling.
var (
	formats   = []string{Plain, Upsert, "DEBEZIUM", "DEBEZIUM_MONGO", "MAXWELL", "CANAL"}
	encodings = []string{"JSON", "AVRO", "PROTOBUF", "CSV", "BYTES", "PARQUET"}
)

// NewDecoder returns a decoder for the columns that come from a record's value,
// or says what is wrong with the connector's FORMAT, its ENCODE or their options.
func NewDecoder(c *catalog.Connector, columns []catalog.Column) (Decoder, error) {
	return newDecoder(c, columns, json.NewDecoder)
}

// NewKeyDecoder is NewDecoder for the columns that come from a record's key.
func NewKeyDecoder(c *catalog.Connector, columns []catalog.Column) (Decoder, error) {
	return newDecoder(c, columns, json.NewKeyDecoder)
}

func newDecoder[D Decoder](c *catalog.Connector, columns []catalog.Column, forJSON func([]catalog.Column, map[string]string) (D, error)) (Decoder, error) {
	if c.Format != Plain && c.Format != Upsert {
		return nil, refuse("FORMAT", c.Format, formats)
	}
	if c.Encoding != "JSON" {
		return nil, refuse("ENCODE", c.Encoding, encodings)
	}
	decoder, err := forJSON(columns, c.FormatOptions)
	if err != nil {
		return nil, err
	}
	return decoder, nil
}

func refuse(clause, name string, known []string) error {
	const available = "Records can be read as FORMAT PLAIN or UPSERT, with ENCODE JSON."
	if slices.Contains(known, name) {
		return sqlerr.Unsupported("%s %s", clause, name).WithHint(available)
	}
	err := sqlerr.New(sqlerr.InvalidParameterValue, "unknown %s %q", clause, name)
	if nearest := sqlerr.Nearest(name, known); nearest != "" {
		return err.WithHint("Did you mean %s?", nearest)
	}
	return err.WithHint(available)
}
