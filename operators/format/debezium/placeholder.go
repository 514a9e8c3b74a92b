package debezium

import (
	"crypto/md5"
	"fmt"

	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/jsonb"
)

// placeholderOf returns what a column reads where Debezium sends its placeholder, or nil
// for a type whose values are always sent.
func placeholderOf(t types.Type, placeholder string) (raw []byte) {
	text := []byte(placeholder)
	switch {
	case t == types.Text || t == types.Bytea:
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

// placeholdersOf adds the forms that belong to upstream types which weir reads as t.
func placeholdersOf(t types.Type, placeholder string) (forms [][]byte) {
	if raw := placeholderOf(t, placeholder); raw != nil {
		forms = append(forms, raw)
	}
	hstore := fmt.Appendf(nil, "{%q:%[1]q}", placeholder)
	switch t {
	case types.ArrayOf(types.Text): // a uuid[] has the UUID of version 3 that the placeholder names
		h := md5.Sum([]byte(placeholder))
		h[6], h[8] = h[6]&0x0f|0x30, h[8]&0x3f|0x80
		forms = append(forms, types.AppendElement(nil, types.Element{Raw: fmt.Appendf(nil, "%x-%x-%x-%x-%x", h[:4], h[4:6], h[6:8], h[8:10], h[10:])}))
	case types.Text:
		forms = append(forms, hstore)
	case types.JSONB:
		if raw, ok := jsonb.Try(nil, hstore, false); ok {
			forms = append(forms, raw)
		}
	}
	return forms
}
