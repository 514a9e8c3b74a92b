package debezium

import (
	"crypto/md5"
	"fmt"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/jsonb"
)

// placeholderOf returns what a column reads where Debezium sends its placeholder, or nil
// for a type whose values are always sent.
func placeholderOf(t types.Type, placeholder string) (raw []byte) {
	text := []byte(placeholder)
	switch {
	case t.IsText() || t == types.Bytea:
		return text
	case t == types.JSONB:
		return jsonb.AppendString(nil, text)
	case !t.IsArray():
	case t.Elem() == types.Int32 || t.Elem() == types.Int64:
		for _, b := range text {
			raw = types.AppendElement(raw, types.Element{Raw: types.Store(nil, int64(b))[:t.Elem().Width()]})
		}
	case placeholderOf(t.Elem(), placeholder) != nil:
		raw = types.AppendElement(nil, types.Element{Raw: placeholderOf(t.Elem(), placeholder)})
	}
	return raw
}

// placeholdersOf adds the forms of the other upstream types that a column may stand for.
func placeholdersOf(c catalog.Column, placeholder string) (forms [][]byte) {
	raw := placeholderOf(c.Type, placeholder)
	if raw != nil && c.Modifier.Set {
		raw, _ = c.Type.Fit(nil, raw, c.Modifier, false) // a column too short for it has short values
	}
	if raw != nil {
		forms = append(forms, raw)
	}
	hstore := fmt.Appendf(nil, "{%q:%[1]q}", placeholder)
	switch c.Type {
	case types.ArrayOf(types.UUID), types.ArrayOf(types.Text): // the UUID of version 3 that the placeholder names
		sum := md5.Sum([]byte(placeholder))
		sum[6], sum[8] = sum[6]&0x0f|0x30, sum[8]&0x3f|0x80
		id, _ := fill.Convert(types.UUID, c.Type.Elem())(nil, sum[:]) // any 16 bytes are a UUID
		forms = append(forms, types.AppendElement(nil, types.Element{Raw: id}))
	case types.Text:
		forms = append(forms, hstore)
	case types.JSONB:
		if raw, ok := jsonb.Try(nil, hstore, false); ok {
			forms = append(forms, raw)
		}
	}
	return forms
}
