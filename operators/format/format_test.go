package format

import (
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

var columns = []catalog.Column{{Name: "at", Type: types.Timestamp}}

func TestOptionsReachTheDecoder(t *testing.T) {
	options := map[string]string{"timestamptz.handling.mode": "milli"}
	decoder, err := NewDecoder(&catalog.Connector{Format: "PLAIN", Encoding: "JSON", FormatOptions: options}, columns)
	if err != nil {
		t.Fatal(err)
	}
	at := batch.NewColumn(types.Timestamp)
	if err := decoder.Decode([]byte(`{"at":1500}`), []*batch.Column{at}); err != nil {
		t.Fatal(err)
	}
	if got := at.Value(0).String(); got != "1970-01-01 00:00:01.5" {
		t.Errorf("got %s", got)
	}
}

func TestBadDeclarationsAreRefused(t *testing.T) {
	for _, c := range []struct {
		format, encoding string
		options          map[string]string
		code             sqlerr.Code
		hint             string
	}{
		{"DEBEZIUM", "JSON", nil, sqlerr.FeatureNotSupported, "FORMAT PLAIN"},
		{"PLAIN", "AVRO", nil, sqlerr.FeatureNotSupported, "ENCODE JSON"},
		{"PLAN", "JSON", nil, sqlerr.InvalidParameterValue, "mean PLAIN"},
		{"PLAIN", "JSNO", nil, sqlerr.InvalidParameterValue, "mean JSON"},
		{"PLAIN", "JSON", map[string]string{"timestamp.handling.mod": "milli"}, sqlerr.InvalidParameterValue, `mean "timestamptz.handling.mode"`},
		{"PLAIN", "JSON", map[string]string{"timestamptz.handling.mode": "millis"}, sqlerr.InvalidParameterValue, `mean "milli"`},
	} {
		decoder, err := NewDecoder(&catalog.Connector{Format: c.format, Encoding: c.encoding, FormatOptions: c.options}, columns)
		if decoder != nil || err == nil {
			t.Fatalf("%+v is accepted", c)
		}
		if e := sqlerr.From(err); e.Code != c.code || !strings.Contains(e.Hint, c.hint) {
			t.Errorf("%+v: got %+v", c, *e)
		}
	}
}
