package json

import (
	"slices"
	"strconv"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// maxKeyBytes bounds a key, which quoting can make six times as long.
const maxKeyBytes = 64 << 10

// KeyDecoder reads the keys of records. A key is an object with a field for each
// column or, if there is one column, also a bare JSON value or plain text. Those
// are put into an object first, so that all three convert by the same rules.
type KeyDecoder struct {
	object *Decoder
	// wrapped begins with `{"name":`, which takes prefix bytes. It is nil unless
	// there is one column.
	wrapped []byte
	prefix  int
}

// NewKeyDecoder is NewDecoder for keys.
func NewKeyDecoder(columns []catalog.Column, options *Options) (*KeyDecoder, error) {
	object, err := NewDecoder(columns, options)
	if err != nil {
		return nil, err
	}
	object.subject = "the key"
	d := &KeyDecoder{object: object}
	if len(columns) == 1 {
		d.wrapped = append(appendQuoted([]byte("{"), []byte(columns[0].Name)), ':')
		d.prefix = len(d.wrapped)
	}
	return d, nil
}

// Decode implements format.Decoder.
func (d *KeyDecoder) Decode(key []byte, into []*batch.Column) error {
	if len(key) > maxKeyBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "it has %d bytes, and the limit is %d", len(key), maxKeyBytes)
	}
	if d.wrapped == nil {
		return d.object.Decode(key, into)
	}
	s := &d.object.scanner
	s.load(key)
	start := skipSpace(s.data, 0)
	first, end := s.data[start], s.skipValue(start, 0)
	isJSON := end > 0 && skipSpace(s.data, end) == s.length
	switch d.wrapped = d.wrapped[:d.prefix]; {
	case isJSON && first == '{':
		return d.object.Decode(key, into)
	case isJSON && (first == '"' || first == 'n' || d.object.fields[0].Type != types.Text):
		d.wrapped = append(d.wrapped, key...)
	default:
		d.wrapped = appendQuoted(d.wrapped, key)
	}
	d.wrapped = append(d.wrapped, '}')
	return d.object.Decode(d.wrapped, into)
}

// Capacity implements format.Decoder.
func (d *KeyDecoder) Capacity() int { return cap(d.wrapped) + d.object.Capacity() }

// Release implements format.Decoder.
func (d *KeyDecoder) Release() {
	d.wrapped = slices.Clone(d.wrapped[:d.prefix])
	d.object.Release()
}

// appendQuoted appends text as a JSON string, which is valid if the text is UTF-8.
func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range text {
		switch {
		case c < ' ':
			dst = strconv.AppendUint(append(dst, '\\', 'u', '0', '0', '0'+c>>4), uint64(c&15), 16)
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
