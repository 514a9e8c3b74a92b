package layout

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/weirdb/weir/operators/format"
	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
)

// part is a column that holds a record's headers, one of them, or its whole value. It can
// refuse a record, so it is read before the others, into a row of its own.
type part struct {
	declared *catalog.Column
	place    int
	whole    format.Decoder
	// row has one column, and into is where that goes, or nil.
	row  []*batch.Column
	into *batch.Column
}

func newPart(c *catalog.Column, place int) *part {
	return &part{declared: c, place: place, whole: format.NewWholeDecoder(*c), row: []*batch.Column{batch.NewColumn(c.Type)}}
}

func (p *part) read(r *client.Records) error {
	p.row[0].Reset()
	value := r.Value
	switch c := p.declared; {
	case c.Origin == catalog.FromHeader && c.Header == nil:
		return p.readAll(r)
	case c.Origin == catalog.FromHeader:
		value = nil
		for name, v := range r.Headers {
			if string(name) == *c.Header {
				value = v // the last counts, as it does for Kafka's own clients
			}
		}
	case c.Type == types.JSONB:
		if value = bytes.TrimPrefix(value, []byte("\uFEFF")); len(value) == 0 {
			value = nil
		}
	}
	if value != nil {
		return p.whole.Decode(value, p.row)
	}
	if p.row[0].AppendNull(); p.declared.NotNull {
		return fmt.Errorf("the record has no %s for column %q, which is NOT NULL", p.declared.Origin, p.declared.Name)
	}
	return nil
}

func (p *part) readAll(r *client.Records) error {
	list := p.row[0].Buffer()
	for name, value := range r.Headers {
		if !isText(name) {
			return fmt.Errorf("the name of header %.64q is not text", name)
		}
		start := len(list)
		list = types.AppendElement(types.AppendElement(list, types.Element{Raw: name}), types.Element{Raw: value, Null: value == nil})
		list = types.FinishElement(list, start)
	}
	p.row[0].Finish(list)
	return nil
}

func isText(b []byte) bool { return utf8.Valid(b) && bytes.IndexByte(b, 0) < 0 }
