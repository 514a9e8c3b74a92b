package format

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/weirdb/weir/operators/format/registry"
	"github.com/weirdb/weir/operators/format/registry/registrytest"
)

const everyProtobufType = `syntax = "proto3"; package shop;
import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto";
import "google/protobuf/wrappers.proto"; import "google/protobuf/struct.proto";
message Row {
  bool b = 1; int32 i32 = 2; sint32 s32 = 3; sfixed32 sf32 = 4; uint32 u32 = 5; fixed32 f32 = 6;
  int64 i64 = 7; sint64 s64 = 8; sfixed64 sf64 = 9; uint64 u64 = 10; fixed64 f64 = 11;
  float f = 12; double d = 13; string s = 14; bytes raw = 15; Suit suit = 16; optional int32 maybe = 17;
  repeated sint32 list = 18; repeated string names = 19; map<string, int32> counts = 20;
  Point point = 21; repeated Point path = 22; oneof either { string word = 23; Point spot = 300; }
  Row next = 24;
  message Point { int32 x = 1; repeated bool flags = 2; }
}
enum Suit { CLUBS = 0; HEARTS = 1; }
message Known {
  google.protobuf.Timestamp at = 1; google.protobuf.Duration took = 2; google.protobuf.Int64Value count = 3; google.protobuf.Struct extra = 4;
}
message Wrapper { Row row = 1; }`

func compileProto(source string) protoreflect.FileDescriptor {
	resolver := &protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(map[string]string{"a.proto": source})}
	return must((&protocompile.Compiler{Resolver: protocompile.WithStandardImports(resolver)}).Compile(context.Background(), "a.proto"))[0]
}

// encodeProto has Google's library encode a message that is given as JSON.
func encodeProto(source, message, asJSON string) []byte {
	m := dynamicpb.NewMessage(compileProto(source).Messages().ByName(protoreflect.Name(message)))
	if err := protojson.Unmarshal([]byte(asJSON), m); err != nil {
		panic(err)
	}
	return must(proto.Marshal(m))
}

func openProto(t testing.TB, columns, source, message string) *harness {
	t.Helper()
	return open(t, columns, "PROTOBUF (message = '"+message+"', "+schemaFile(t, "a.proto", source)+")")
}

const fullRow = `{"b":true,"i32":-1,"s32":-2,"sf32":-3,"u32":4294967295,"f32":4294967294,"i64":"-4","s64":"-5","sf64":"-6",
	"u64":"18446744073709551615","f64":"9223372036854775808","f":1.5,"d":-0.25,"s":"né","raw":"AP8=","suit":"HEARTS","maybe":0,
	"list":[1,-1],"names":["a",""],"counts":{"k":1},"point":{"x":1},"path":[{"flags":[true]}],"word":"w","next":{"i32":1}}`

func TestEveryProtobufTypeHasItsColumn(t *testing.T) {
	h := openProto(t, "", everyProtobufType, "shop.Row")
	const point = "struct<x integer, flags boolean[]>"
	if got := h.columnList(); got != "b boolean, i32 integer, s32 integer, sf32 integer, u32 bigint, f32 bigint, i64 bigint, s64 bigint, sf64 bigint, "+
		"u64 numeric, f64 numeric, f real, d double precision, s text, raw bytea, suit text, maybe integer, list integer[], names text[], "+
		"counts map(text,integer), point "+point+", path "+point+"[], word text, spot "+point+", next jsonb" {
		t.Errorf("got %s", got)
	}
	record := encodeProto(everyProtobufType, "Row", fullRow)
	h.expect(t, record, `t|-1|-2|-3|4294967295|4294967294|-4|-5|-6|18446744073709551615|9223372036854775808|1.5|-0.25|né|\x00ff|HEARTS|0|`+
		`{1,-1}|{a,""}|{k:1}|(1,{})|{"(0,{t})"}|w|NULL|{"i32": 1}`)
	h.expect(t, []byte{}, `f|0|0|0|0|0|0|0|0|0|0|0|0||\x|CLUBS|NULL|{}|{}|{}|NULL|{}|NULL|NULL|NULL`)
	h.expectNoAllocation(t, record)
	h.expect(t, []byte("\x72\x05ab"), `!field "s": it is cut short`)
	h.expect(t, []byte("\x70\x01"), "!another schema")
	h.expect(t, []byte("\x72\x01\xff"), `!field "s"`)
	h.expect(t, registry.AppendFrame(nil, 1), "!schema registry")

	known := encodeProto(everyProtobufType, "Known", `{"at":"1969-12-31T23:59:59.5Z","took":"-90s","count":"0","extra":{"a":[1,null,"x"]}}`)
	h = openProto(t, "(at timestamptz, took interval, count int, extra jsonb)", everyProtobufType, "Known")
	h.expect(t, known, `1969-12-31 23:59:59.5+00|-00:01:30|0|{"a": [1, null, "x"]}`)
	h.expectNoAllocation(t, known)
	for _, at := range []string{"1970-01-01T00:00:00Z", "1970-01-01T00:00:00.000001500Z", "2024-01-02T03:04:05Z", "9999-12-31T23:59:59.999Z"} {
		record := encodeProto(everyProtobufType, "Known", `{"at":"`+at+`"}`)
		h.expect(t, record, must(h.decode(t, append(record[:len(record):len(record)], "\x0a\x00"...)))) // which is merged, and takes no short cut
	}
	h.expect(t, []byte("\x0a\x06\x10\x80\x94\xeb\xdc\x03"), "!not a Timestamp")
	openProto(t, "", everyProtobufType, "Known").expect(t, known, `(-1,500000000)|(-90,0)|(0)|{"a": [1, null, "x"]}`)
}

func TestProto2DefaultsGroupsAndRequiredFields(t *testing.T) {
	const source = `syntax = "proto2"; message M { required int32 id = 1; optional sint32 n = 2 [default = -7]; optional string s = 3;
		repeated group Item = 4 { optional int32 x = 5; } repeated int32 loose = 6; }`
	h := openProto(t, "", source, "M")
	h.expect(t, encodeProto(source, "M", `{"id":1,"item":[{"x":2},{}],"loose":[1,2]}`), "1|-7|NULL|{(2),()}|{1,2}")
	h.expect(t, []byte("\x10\x02"), `!field "id": it is required`)
}

func TestADescriptorSetIsASchema(t *testing.T) {
	const source = `syntax = "proto3"; package p; message M { string s = 1; }`
	set := must(proto.Marshal(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{protodesc.ToFileDescriptorProto(compileProto(source))}}))
	open(t, "", "PROTOBUF (message = 'p.M', "+schemaFile(t, "a.pb", string(set))+")").expect(t, encodeProto(source, "M", `{"s":"x"}`), "x")
}

func randomMessage(r *rand.Rand, m protoreflect.Message, depth int) {
	for i := range m.Descriptor().Fields().Len() {
		f := m.Descriptor().Fields().Get(i)
		scalar := func(fresh protoreflect.Value) protoreflect.Value {
			n := r.Int64() >> r.IntN(64) * (1 - 2*r.Int64N(2))
			switch v := fresh.Interface().(type) {
			case protoreflect.Message:
				randomMessage(r, v, depth-1)
				return fresh
			case protoreflect.EnumNumber:
				return protoreflect.ValueOf(protoreflect.EnumNumber(r.IntN(3)))
			}
			return protoreflect.ValueOf(map[string]any{
				"bool": n > 0, "int32": int32(n), "int64": n, "uint32": uint32(n), "uint64": uint64(n), "float32": float32(n%999) / 4,
				"float64": float64(n%99999) / 8, "string": strings.Repeat("é", r.IntN(3)*40), "[]uint8": []byte(fmt.Sprint(n)),
			}[fmt.Sprintf("%T", fresh.Interface())])
		}
		switch {
		case r.IntN(3) > 0 || f.Message() != nil && depth == 0:
		case f.IsMap():
			entries := m.Mutable(f).Map()
			entries.Set(protoreflect.ValueOf(fmt.Sprint(r.IntN(3))).MapKey(), scalar(entries.NewValue()))
		case f.IsList():
			for list := m.Mutable(f).List(); r.IntN(3) > 0; {
				list.Append(scalar(list.NewElement()))
			}
		default:
			m.Set(f, scalar(m.NewField(f)))
		}
	}
}

// Messages that are joined end to end merge, which repeats, replaces and cancels fields.
func TestProtobufAgreesWithGooglesLibrary(t *testing.T) {
	row := compileProto(everyProtobufType).Messages().ByName("Row")
	asJSON, twin := openProto(t, "(row jsonb)", everyProtobufType, "Wrapper"), open(t, "(row jsonb)", "JSON")
	typed := openProto(t, "", everyProtobufType, "Row")
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		record := []byte{}
		for range 1 + r.IntN(3) {
			m := dynamicpb.NewMessage(row)
			randomMessage(r, m, 2)
			record = append(record, must(proto.Marshal(m))...)
		}
		merged := dynamicpb.NewMessage(row)
		if err := proto.Unmarshal(record, merged); err != nil {
			t.Fatal(err)
		}
		want := must(twin.decode(t, fmt.Appendf(nil, `{"row":%s}`, must(protojson.Marshal(merged)))))
		asJSON.expect(t, protowire.AppendBytes([]byte{0x0a}, record), want)
		if typed.expect(t, record, must(typed.decode(t, append([]byte{}, must(proto.Marshal(merged))...)))); t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
}

func TestProtobufRecordsBeyondTheLimitsAreRefused(t *testing.T) {
	var deep []byte
	for range 200 {
		deep = protowire.AppendBytes(protowire.AppendTag(nil, 24, protowire.BytesType), deep)
	}
	h := openProto(t, "", everyProtobufType, "Row")
	h.expect(t, deep, "!100 levels")
	h.expect(t, []byte(strings.Repeat("\xfb\x07", 100_000)), "!100 levels")
	wide := `syntax = "proto2"; message M { repeated E e = 1; } message E { optional string s = 1 [default = "` + strings.Repeat("x", 10_000) + `"]; }`
	h = openProto(t, "", wide, "M")
	if h.expect(t, []byte(strings.Repeat("\x0a\x00", 100_000)), "!more than 2 MiB"); h.rows.Capacity()+h.decoder.Capacity() > 2<<20 {
		t.Errorf("%d bytes are kept", h.rows.Capacity()+h.decoder.Capacity())
	}
}

func TestProtobufThroughARegistry(t *testing.T) {
	server := registrytest.Start(t)
	server.Add("money", registrytest.Schema{Type: "PROTOBUF", Schema: `syntax = "proto3"; package shop; message Money { int64 cents = 1; }`})
	add := func(messages string) []byte {
		return registry.AppendFrame(nil, server.Add("t-value", registrytest.Schema{
			Type: "PROTOBUF", Schema: `syntax = "proto3"; package shop; import "shop/money.proto"; ` + messages,
			References: []registrytest.Reference{{Name: "shop/money.proto", Subject: "money", Version: 1}},
		}))
	}
	first := add(`message Order { string title = 1; Money price = 2; }`)
	second := add(`message Other { int32 x = 9; message Order { string name = 1; } } message Order { string name = 1; Money price = 2; int32 stock = 3; }`)
	h := open(t, "", "PROTOBUF (message = 'shop.Order', schema.registry = '"+server.URL+"')")
	old, current := append(first, "\x00\x0a\x01a\x12\x02\x08\x05"...), append(second[:5:5], "\x02\x02\x0a\x01b\x18\x07"...)
	h.expect(t, old, "a|(5)|0")
	h.expect(t, current, "b|NULL|7")
	h.expectNoAllocation(t, old, current)
	h.expect(t, append(second[:5:5], "\x04\x00\x00\x0a\x01c"...), "c|NULL|0")
	h.expect(t, append(second[:5:5], "\x00\x48\x01"...), "!shop.Other, not shop.Order")
	h.expect(t, append(second[:5:5], "\x02\x08"...), "!no message with indexes [4]")
	h.expect(t, second, "!not followed by message indexes")
}

func FuzzProtobuf(f *testing.F) {
	seeds := [][]byte{
		encodeProto(everyProtobufType, "Row", fullRow),
		encodeProto(everyProtobufType, "Known", `{"at":"2024-01-02T03:04:05Z","took":"1.5s","count":"3","extra":{"a":[1,{"b":null}]}}`),
	}
	fuzz(f, seeds, openProto(f, "", everyProtobufType, "Row"), openProto(f, "(u64 int, s date, suit int, list text, counts jsonb, path jsonb)", everyProtobufType, "Row"),
		openProto(f, "(at timestamptz, took interval, count int, extra jsonb)", everyProtobufType, "Known"),
		openProto(f, "(at jsonb, took jsonb, count jsonb)", everyProtobufType, "Known"))
}

func FuzzProtobufSchema(f *testing.F) {
	f.Add(everyProtobufType, encodeProto(everyProtobufType, "Row", fullRow))
	f.Fuzz(func(t *testing.T, schema string, record []byte) { fuzzSchema(t, encodeProtobuf, schema, record) })
}
