package format

import (
	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// bytesDecoder takes a record as it is, for one column.
type bytesDecoder struct {
	fill.Scratch
	column  catalog.Column
	convert fill.Conversion
}

func newBytesDecoder(columns []catalog.Column) (Decoder, error) {
	if len(columns) != 1 || columns[0].Type != types.Bytea && columns[0].Type != types.Text {
		return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "ENCODE BYTES needs exactly one column for the value, of type bytea or text")
	}
	return NewWholeDecoder(columns[0]), nil
}

// NewWholeDecoder returns a decoder that fills a column of bytea, text or jsonb with all of a record.
func NewWholeDecoder(c catalog.Column) Decoder {
	d := &bytesDecoder{column: c, convert: c.Type.ParseText}
	if c.Type == types.Bytea {
		d.convert = fill.Convert(c.Type, c.Type)
	}
	return d
}

func (d *bytesDecoder) Decode(record []byte, into []*batch.Column) error {
	if record == nil {
		return fill.ErrTombstone
	}
	buffer := d.Buffer(into[0])
	out, err := d.convert(buffer, record)
	if err != nil {
		return fill.InField(d.column.Name, err)
	}
	return d.Finish(&d.column, into[0], out, len(buffer))
}

func (d *bytesDecoder) Release() { d.Scratch = fill.Scratch{} }
