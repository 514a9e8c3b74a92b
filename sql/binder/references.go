package binder

import (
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
