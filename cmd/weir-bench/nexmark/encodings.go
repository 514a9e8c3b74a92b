package nexmark

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/twmb/avro"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// An Encoding is a way to write the events, in which a column that an event lacks is optional.
type Encoding struct {
	Name, Schema string
	// Append converts an event of the Generator.
	Append func(dst, event []byte) []byte
}

type column struct{ name, typ string }

var (
	allColumns    = parseColumns()
	avroTypes     = map[string]string{"integer": `"int"`, "bigint": `"long"`, "text": `"string"`, "timestamp": `{"type":"long","logicalType":"timestamp-millis"}`}
	protobufTypes = map[string]string{"integer": "int32", "bigint": "int64", "text": "string", "timestamp": "google.protobuf.Timestamp"}
)

func parseColumns() (all []column) {
	for _, match := range regexp.MustCompile(`(\w+) (\w+)`).FindAllStringSubmatch(columns, -1) {
		all = append(all, column{match[1], match[2]})
	}
	return all
}

// AppendCSV converts an event of the Generator to a line for COPY. None of its texts is empty or needs quotes.
func AppendCSV(dst, event []byte) []byte {
	values := parse(event)
	for _, c := range allColumns {
		switch v := values[c.name].(type) {
		case int64, string:
			dst = fmt.Append(dst, v)
		case time.Time:
			dst = v.AppendFormat(dst, time.DateTime+".000")
		}
		dst = append(dst, ',')
	}
	dst[len(dst)-1] = '\n'
	return dst
}

// Encodings returns JSON, and then Avro and Protobuf as their usual libraries write them.
func Encodings() []Encoding {
	var avroFields []string
	source := "syntax = \"proto3\";\nimport \"google/protobuf/timestamp.proto\";\nmessage Event {\n"
	for i, c := range allColumns {
		avroFields = append(avroFields, fmt.Sprintf(`{"name":%q,"type":["null",%s],"default":null}`, c.name, avroTypes[c.typ]))
		source += fmt.Sprintf("  optional %s %s = %d;\n", protobufTypes[c.typ], c.name, i+1)
	}
	record := `{"type":"record","name":"Event","fields":[` + strings.Join(avroFields, ",") + `]}`
	schema := avro.MustParse(record)
	return []Encoding{
		{"JSON", "", func(dst, event []byte) []byte { return append(dst, event...) }},
		{"AVRO", record, func(dst, event []byte) []byte { return must(schema.AppendEncode(dst, parse(event))) }},
		{"PROTOBUF", source + "}\n", func(dst, event []byte) []byte { return appendMessage(dst, parse(event)) }},
	}
}

// must is for calls that fail only if the Generator and the columns disagree.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(event []byte) (values map[string]any) {
	decoder := json.NewDecoder(bytes.NewReader(event))
	decoder.UseNumber()
	must(0, decoder.Decode(&values))
	for _, c := range allColumns {
		switch v := values[c.name].(type) {
		case json.Number:
			values[c.name] = must(v.Int64())
		case string:
			if c.typ == "timestamp" {
				values[c.name] = must(time.Parse(time.DateTime, v))
			}
		}
	}
	return values
}

func appendMessage(dst []byte, values map[string]any) []byte {
	for i, c := range allColumns {
		switch number := protowire.Number(i + 1); v := values[c.name].(type) {
		case int64:
			dst = protowire.AppendVarint(protowire.AppendTag(dst, number, protowire.VarintType), uint64(v))
		case string:
			dst = protowire.AppendString(protowire.AppendTag(dst, number, protowire.BytesType), v)
		case time.Time:
			dst = protowire.AppendBytes(protowire.AppendTag(dst, number, protowire.BytesType), must(proto.Marshal(timestamppb.New(v))))
		}
	}
	return dst
}
