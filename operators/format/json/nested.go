package json

import (
	"fmt"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// convertNested is convert for an array, a struct or a map. Each part is read as
// a column of its type would be.
func (d *Decoder) convertNested(dst []byte, t types.Type, start int) (_ []byte, err error) {
	switch first := d.data[start]; {
	case t.IsArray() && first == '[':
		return d.convertArray(dst, t, start)
	case t.IsMap() && first == '{':
		return d.convertMap(dst, t, start)
	case t.IsStruct() && first == '{':
		dst, _, err = d.structs[t].read(dst, &d.scanner, start, true)
		return dst, err
	default:
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "%s cannot be read as type %s", describe(first), t)
	}
}

func (d *Decoder) convertArray(dst []byte, t types.Type, start int) (_ []byte, err error) {
	for n, at := 1, skipSpace(d.data, start+1); d.data[at] != ']'; n++ {
		if dst, at, err = d.convertElement(dst, t.Elem(), at); err != nil {
			return nil, fmt.Errorf("element %d: %w", n, err)
		}
	}
	return dst, nil
}

// convertMap keeps the last of the values of a key that is repeated.
func (d *Decoder) convertMap(dst []byte, t types.Type, start int) (_ []byte, err error) {
	from := len(dst)
	for at := skipSpace(d.data, start+1); d.data[at] != '}'; {
		name, value := d.skipKey(at)
		key := len(dst)
		if dst, err = d.convert(dst, t.Key(), at, at+len(name)+len(`""`)); err == nil {
			dst, at, err = d.convertElement(types.FinishElement(dst, key), t.Value(), value)
		}
		if err != nil {
			return nil, fmt.Errorf(`key "%.200s": %w`, name, err)
		}
	}
	dst, _ = t.FinishMap(dst, from)
	return dst, nil
}

// convertElement adds the value at an offset to a list, and finds the next item.
func (d *Decoder) convertElement(dst []byte, t types.Type, at int) (_ []byte, next int, err error) {
	end, from := d.skipValue(at, 1), len(dst)
	if d.data[at] == 'n' {
		dst = types.AppendElement(dst, types.Element{Null: true})
	} else if dst, err = d.convert(dst, t, at, end); err != nil {
		return nil, 0, err
	} else {
		dst = types.FinishElement(dst, from)
	}
	if next = skipSpace(d.data, end); d.data[next] == ',' {
		next = skipSpace(d.data, next+1)
	}
	return dst, next, nil
}

// structReader reads an object inside a record as a record is read, with the same
// rules and short cuts: each field goes to a column of one row.
type structReader struct {
	*Decoder
	columns, unbuilt []*batch.Column
}

// prepare makes the readers of the outermost structs in a type.
func (d *Decoder) prepare(t types.Type) {
	for t.IsArray() || t.IsMap() {
		t = t.Part(1)
	}
	if !t.IsStruct() || d.structs[t] != nil {
		return
	}
	r := &structReader{unbuilt: make([]*batch.Column, len(t.Fields()))}
	var declared []catalog.Column
	for _, f := range t.Fields() {
		declared, r.columns = append(declared, catalog.Column{Name: f.Name, Type: f.Type}), append(r.columns, batch.NewColumn(f.Type))
	}
	r.Decoder = newDecoder(declared, d.epoch, d.depth+1)
	d.structs[t] = r
}

// read appends the struct whose brace is at an offset of a record, and returns
// the offset after it. Unless it is to be built, it is only checked.
func (r *structReader) read(dst []byte, record *scanner, at int, build bool) (_ []byte, end int, err error) {
	r.data, r.length = record.data, record.length
	if !build {
		err = r.decodeAt(at, r.unbuilt)
	} else if err = r.decodeAt(at, r.columns); err == nil {
		for _, c := range r.columns {
			dst = types.AppendElement(dst, c.Element(0))
			c.Reset()
		}
	}
	r.data = nil
	return dst, r.end, err
}

func (r *structReader) capacity() int {
	size := r.Capacity()
	for _, c := range r.columns {
		size += c.Capacity()
	}
	return size
}

func (r *structReader) release() {
	r.Release()
	for i, c := range r.columns {
		r.columns[i] = batch.NewColumn(c.Type())
	}
}

// appendStruct takes a struct in one pass. It returns the offset after it, or 0 if it declines.
func (d *Decoder) appendStruct(f *field, c *batch.Column, at int) (end int) {
	if d.data[at] != '{' {
		return 0
	}
	var buffer []byte
	if c != nil {
		buffer = c.Buffer()
	}
	buffer, end, err := f.reader.read(buffer, &d.scanner, at, c != nil)
	if err != nil {
		return 0
	}
	if c != nil {
		c.Finish(buffer)
	}
	return end
}
