package binder

import (
	"fmt"
	"reflect"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
)

// each visits the nodes of one type in a part of a parse tree.
func each[T proto.Message](within proto.Message, visit func(T)) {
	_ = protorange.Range(within.ProtoReflect(), func(p protopath.Values) error { // which never fails
		if message, ok := p.Index(-1).Value.Interface().(interface{ Interface() proto.Message }); ok {
			if node, ok := message.Interface().(T); ok {
				visit(node)
			}
		}
		return nil
	})
}

// unwrap returns the message that a node holds, or nil.
func unwrap(n *pg.Node) any {
	if n.GetNode() == nil {
		return nil
	}
	return reflect.ValueOf(n.Node).Elem().Field(0).Interface()
}

func identifiers(nodes []*pg.Node) []string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.GetString_().GetSval()
	}
	return names
}

// keyword returns the name of one of the grammar's constants as words in
// lower case, less its prefix.
func keyword(constant fmt.Stringer, prefix string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(constant.String(), prefix)), "_", " ")
}
