package strs

import (
	"bytes"
	"sort"
	"strings"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types"
)

// keywords are those that a name must be quoted not to be taken for, in order.
var keywords = strings.Fields(`
	all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both case cast char
	character check coalesce collate collation column concurrently constraint create cross current_catalog current_date
	current_role current_schema current_time current_timestamp current_user dec decimal default deferrable desc distinct do else
	end except exists extract false fetch float for foreign freeze from full grant greatest group grouping having ilike in
	initially inner inout int integer intersect interval into is isnull join lateral leading least left like limit localtime
	localtimestamp national natural nchar none normalize not notnull null nullif numeric offset on only or order out outer
	overlaps overlay placing position precision primary real references returning right row select session_user setof similar
	smallint some substring symmetric table tablesample then time timestamp to trailing treat trim true union unique user using
	values varchar variadic verbose when where window with xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces
	xmlparse xmlpi xmlroot xmlserialize xmltable`)

// AppendIdentifier appends a name, in quotes if SQL needs them.
func AppendIdentifier(dst, name []byte) []byte {
	plain := len(name) > 0
	for i, c := range name {
		plain = plain && (c >= 'a' && c <= 'z' || c == '_' || i > 0 && c >= '0' && c <= '9')
	}
	at := sort.Search(len(keywords), func(i int) bool { return keywords[i] >= string(name) })
	if plain && (at == len(keywords) || keywords[at] != string(name)) {
		return append(dst, name...)
	}
	return appendQuoted(dst, name, '"', '"')
}

func appendLiteral(dst, s []byte) []byte {
	if bytes.IndexByte(s, '\\') >= 0 {
		dst = append(dst, 'E')
	}
	return appendQuoted(dst, s, '\'', '\\')
}

// appendQuoted doubles quote and escape.
func appendQuoted(dst, s []byte, quote, escape byte) []byte {
	dst = append(dst, quote)
	for _, c := range s {
		if dst = append(dst, c); c == quote || c == escape {
			dst = append(dst, c)
		}
	}
	return append(dst, quote)
}

func quoting() []*fn.Function {
	t := types.Text
	literal := func(dst []byte, r fn.Row) ([]byte, error) {
		if r.Null(0) {
			return append(dst, "NULL"...), nil
		}
		return appendLiteral(dst, r.Raw(0)), nil
	}
	strict, nullable := fn.Builder("quote_literal", t, literal, t), fn.Builder("quote_nullable", t, literal, t).WithNulls()
	return []*fn.Function{
		fn.Builder("quote_ident", t, func(dst []byte, r fn.Row) ([]byte, error) { return AppendIdentifier(dst, r.Raw(0)), nil }, t),
		strict, strict.Taking(fn.Any), nullable, nullable.Taking(fn.Any),
	}
}
