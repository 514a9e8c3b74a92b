package format

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/operators/format/csv"
	"github.com/weirdb/weir/operators/format/debezium"
	"github.com/weirdb/weir/operators/format/json"
	"github.com/weirdb/weir/operators/format/registry"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/sqlerr"
)

// The encodings.
const (
	encodeJSON     = "JSON"
	encodeAvro     = registry.Avro
	encodeProtobuf = registry.Protobuf
	encodeCSV      = "CSV"
	encodeBytes    = "BYTES"
)

// The formats and encodings, and those that other systems have, so that one which weir
// lacks is not taken for a misspelling.
var (
	formats, otherFormats     = []string{catalog.FormatPlain, catalog.FormatUpsert, catalog.FormatDebezium}, []string{"DEBEZIUM_MONGO", "MAXWELL", "CANAL"}
	encodings, otherEncodings = []string{encodeJSON, encodeAvro, encodeProtobuf, encodeCSV, encodeBytes}, []string{"PARQUET"}
)

const optionLocation = "schema.location"

// options is a FORMAT and an ENCODE with its list.
type options struct {
	format, encoding string
	json             *json.Options
	csv              csv.Options
	debezium         debezium.Options

	// Avro and Protobuf have a location or a registry. The messages name types of the schemas.
	location            string
	registry            *registry.Options
	message, keyMessage string
	mapsAsJSON          bool
	messagesAsJSON      []string
}

func (o *options) hasSchema() bool { return o.encoding == encodeAvro || o.encoding == encodeProtobuf }

func readOptions(c *catalog.Connector) (o options, _ error) {
	o.format, o.encoding = c.Format, c.Encoding
	switch {
	case !slices.Contains(formats, o.format):
		return o, refuse("FORMAT", o.format, formats, otherFormats)
	case !slices.Contains(encodings, o.encoding):
		return o, refuse("ENCODE", o.encoding, encodings, otherEncodings)
	}
	list, unbuilt := option.Read("ENCODE "+o.encoding, c.FormatOptions), registry.Unbuilt
	if o.format == catalog.FormatDebezium {
		if o.encoding != encodeJSON && o.encoding != encodeAvro {
			return o, sqlerr.Unsupported("FORMAT DEBEZIUM ENCODE %s", o.encoding).WithHint("Use ENCODE JSON or ENCODE AVRO.")
		}
		o.debezium = debezium.ReadOptions(list, o.encoding == encodeJSON)
	}
	switch {
	case o.encoding == encodeJSON:
		o.json, unbuilt = json.ReadOptions(list), []string{"schema.", "bigint_unsigned."}
	case o.encoding == encodeCSV:
		o.csv = csv.ReadOptions(list)
	case o.hasSchema():
		o.readSchema(list)
	}
	return o, list.Err(unbuilt...)
}

func (o *options) readSchema(list *option.List) {
	o.location, o.registry = list.Text(optionLocation), registry.ReadOptions(list)
	o.message, o.keyMessage = list.Text("message"), list.Text("key.message")
	if o.encoding == encodeAvro {
		o.mapsAsJSON = list.Choice([]string{"map", "jsonb"}, "map.handling.mode") == "jsonb"
	} else {
		o.messagesAsJSON = strings.FieldsFunc(list.Text("messages_as_jsonb"), func(r rune) bool { return r == ',' || r == ' ' })
	}
	if o.location == "" && o.registry == nil {
		list.Fail(errNoSchema(o.encoding))
	} else if o.location != "" && o.registry != nil {
		list.Fail(option.Invalid("options %q and %q cannot be used together", optionLocation, registry.OptionURL))
	}
}

func errNoSchema(encoding string) error {
	return option.Invalid("ENCODE %s needs a schema", encoding).
		WithHint("Add (%s = 'http://localhost:8081') or (%s = 'file:///path/to/schema').", registry.OptionURL, optionLocation)
}

func refuse(clause, name string, built, others []string) error {
	available := "Use " + clause + " " + strings.Join(built, ", ") + "."
	if slices.Contains(others, name) {
		return sqlerr.Unsupported("%s %s", clause, name).WithHint("%s", available)
	}
	err := option.Invalid("unknown %s %q", clause, name)
	if nearest := sqlerr.Nearest(name, built); nearest != "" {
		return err.WithHint("Did you mean %s?", nearest)
	}
	return err.WithHint("%s", available)
}
