package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"

	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/parser/internal/scan"
	"github.com/weirdb/weir/sql/types"
)

// ownKeywords are the words of weir's statements that are none to PostgreSQL's scanner.
var ownKeywords = strings.Fields(`append asof avro bytes changelog csv debezium distributed emit encode ignore map
	overwrite plain protobuf sink source struct system_time ttl upsert watermark`)

// Tidy returns a stored CREATE statement on one line, without comments, with its
// keywords and types in upper case. Names, constants and options stay as they are
// written, and so does a word that is used both as a keyword and as a name.
func Tidy(sql string) (string, error) {
	r, syntax, err := newRenamer(sql, nil)
	if err != nil {
		return "", err
	}
	tokens, names := r.tokens, namesIn(syntax)
	wordAt := func(i int) string { return scan.Word(sql, tokens, i) }
	var out strings.Builder
	inOptions := false
	for i, t := range tokens {
		text, word, before := sql[t.Start:t.End], wordAt(i), wordAt(max(i-1, 0))
		if i > 0 && (before == "," || t.Start > tokens[i-1].End && before != "(" && !slices.Contains([]string{")", ","}, word)) {
			out.WriteByte(' ')
		}
		_, isType := types.ByName(word)
		isCall := wordAt(i+1) == "(" && tokens[i+1].Start == t.End && t.KeywordKind == pg.KeywordKind_COL_NAME_KEYWORD
		switch {
		case word == "(" || word == ")":
			inOptions = word == "(" && (before == "with" || wordAt(max(i-2, 0)) == "encode")
		case inOptions, before == ".", wordAt(i+1) == ".", names[word] && t.KeywordKind != pg.KeywordKind_RESERVED_KEYWORD:
		case word == "varchar":
			text = "CHARACTER VARYING"
		case isType, t.KeywordKind != pg.KeywordKind_NO_KEYWORD && !isCall, slices.Contains(ownKeywords, word):
			text = strings.ToUpper(text)
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

// namesIn returns all that a CREATE statement uses to name anything but a type.
func namesIn(syntax parser.Syntax) map[string]bool {
	var words []string
	var trees []proto.Message
	add := func(nodes []*pg.Node, columns []parser.ColumnName) {
		for _, node := range nodes {
			trees = append(trees, node)
		}
		for _, column := range columns {
			words = append(words, column.Name)
		}
	}
	switch s := syntax.(type) {
	case *parser.Create:
		words, trees = append([]string{s.Name.Relation}, s.ColumnNames...), []proto.Message{s.Query}
		if add(s.Elements, s.IntoColumns); s.Into != nil {
			words = append(words, s.Into.Relation)
		}
	case *parser.CreateIndex:
		words = []string{s.Name.Relation, s.Table.Relation}
		add(s.Terms, s.Include)
	}
	names := map[string]bool{}
	for _, word := range words {
		names[word] = true
	}
	for _, tree := range trees {
		_ = protorange.Range(tree.ProtoReflect(), func(at protopath.Values) error { // which never fails
			if word, ok := at.Index(-1).Value.Interface().(string); ok && isName(at.Path) {
				names[word] = true
			}
			return nil
		})
	}
	return names
}

// isName reports whether the string at the end of a path is neither a constant nor a type.
func isName(path protopath.Path) bool {
	return !slices.ContainsFunc(path, func(step protopath.Step) bool {
		field := step.FieldDescriptor()
		return field != nil && (field.FullName() == "pg_query.TypeName.names" || field.FullName() == "pg_query.A_Const.sval")
	})
}
