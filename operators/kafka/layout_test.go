package kafka

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/operators/format"
	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/operators/kafka/internal/layout"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/budget"
)

// transcript is a reader that keeps each change as text.
type transcript []string

func (tr *transcript) Emit(b *batch.Batch) error {
	for i, op := range b.Ops {
		line := op.String()
		for _, c := range b.Columns {
			if c.IsNull(i) {
				line += " NULL"
			} else {
				line += " " + c.Value(i).String()
			}
		}
		*tr = append(*tr, line)
	}
	return nil
}

// upserts makes rel a table under FORMAT UPSERT, whose last column is v.
func upserts(rel *catalog.Relation, key ...catalog.Column) *catalog.Relation {
	rel.Kind, rel.Connector.Format, rel.Columns = catalog.Table, "UPSERT", nil
	for i, c := range key {
		rel.Columns, rel.Key = append(rel.Columns, c), append(rel.Key, i)
	}
	rel.Columns = append(rel.Columns, catalog.Column{Name: "v", Type: types.Int32, NotNull: true})
	return rel
}

func TestColumnsComeFromTheirOrigins(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, 2)
	rel := declare(topic.Broker, topic.Name)
	rel.Columns = []catalog.Column{
		{Name: "k", Type: types.Text, Origin: catalog.FromKey},
		{Name: "twice", Type: types.Int64, Origin: catalog.Computed, NotNull: true},
		{Name: "n", Type: types.Int64},
		{Name: "p", Type: types.Int32, Origin: catalog.FromPartition},
		{Name: "o", Type: types.Int64, Origin: catalog.FromOffset},
		{Name: "seen", Type: types.Timestamptz, Origin: catalog.FromClock},
		{Name: "at", Type: types.Timestamptz, Origin: catalog.FromTimestamp, Hidden: true},
		{Type: types.RowID, Hidden: true},
	}
	h := createAs(t, topic, rel, budget.New(256<<20))
	var got transcript
	h.connect(10, []int{0, 1, 2, 3, 4, 5, 6}, true, &got)
	stamp := time.Now().Truncate(time.Second).Add(5 * time.Millisecond)
	for _, key := range [][]byte{[]byte("é"), {0xff}, nil} {
		topic.NewProducer().Send(&kgo.Record{Partition: 1, Key: key, Value: []byte(`{"n":7,"k":1,"twice":"x","p":"x"}`), Timestamp: stamp})
	}
	h.until("the rows", func() bool { return len(got) == 2 })
	times := " 1970-01-01 00:00:01+00 " + stamp.UTC().Format("2006-01-02 15:04:05.000+00")
	if got[0] != "+ é NULL 7 1 0"+times || got[1] != "+ NULL NULL 7 1 2"+times {
		t.Errorf("got %q", got)
	}
	if letters := h.deadLetters(); len(letters) != 1 || !strings.Contains(letters[0].Reason, `the key "\xff" cannot be used`) {
		t.Errorf("dead letters: %+v", letters)
	}
}

func TestUpsertsAreNamedByTheRecordsKey(t *testing.T) {
	id, name := catalog.Column{Name: "id", Type: types.Int64}, catalog.Column{Name: "name", Type: types.Text}
	raw := catalog.Column{Name: "k", Type: types.Bytea, Origin: catalog.FromKey}
	for _, table := range []struct {
		key   []catalog.Column
		cases [][3]string // key, value, and the change or a part of the refusal
	}{
		{[]catalog.Column{id}, [][3]string{
			{`{"id": 1}`, `{"id":1,"v":5}`, "+ 1 5"},
			{`1`, `{"id":"other","v":5}`, "+ 1 5"},
			{`"1"`, `{"v":5}`, "+ 1 5"},
			{`007`, ``, "- 7 NULL"},
			{`1`, `{}`, `field "v" is missing`},
			{``, `{"id":1,"v":5}`, "has no key"},
			{`null`, ``, `field "id" is null`},
			{`{"di":1}`, ``, `field "id" is missing`},
			{`1,"id":2`, ``, "cannot be used"},
			{"\x00\x00\x00\x01", ``, "cannot be used"},
			{`2`, `{"v":6}`, "+ 2 6"},
		}},
		{[]catalog.Column{name}, [][3]string{
			{`{"NAME":"a"}`, ``, "- a NULL"},
			{`"a"`, ``, "- a NULL"},
			{`nullable`, ``, "- nullable NULL"},
			{`[1, 2.0]`, ``, "- [1, 2.0] NULL"},
			{"{a\"\\\t\x1f}", ``, "- {a\"\\\t\x1f} NULL"},
			{"\xff", ``, "UTF-8"},
		}},
		{[]catalog.Column{id, name}, [][3]string{
			{`{"name":"a","id":1}`, `{"v":5}`, "+ 1 a 5"},
			{`{"id":1}`, `{"name":"a","v":5}`, `field "name" is missing`},
			{`1`, ``, "the key is a number, not a JSON object"},
		}},
		{[]catalog.Column{raw}, [][3]string{
			{"\xff", `{"v":5}`, `+ \xff 5`},
			{"\xff", ``, `- \xff NULL`},
			{``, ``, "has no key"},
		}},
	} {
		rel := upserts(declare("broker", "topic"), table.key...)
		e, err := newEmitter(rel, formatOf(t, rel), nil)
		if err != nil {
			t.Fatal(err)
		}
		e.layout.Aim(e.rows.Columns)
		for _, c := range table.cases {
			record := &client.Records{Key: []byte(c[0]), Value: []byte(c[1])}
			if _, err := e.decode(record, 0, types.ID{}); err != nil {
				if !strings.Contains(err.Error(), c[2]) || e.rows.Columns[0].Len() > 0 {
					t.Errorf("%q: %v, and %d keys are left", c, err, e.rows.Columns[0].Len())
				}
				continue
			}
			var got transcript
			if _ = got.Emit(e.rows); got[0] != c[2] {
				t.Errorf("%q: got %q", c, got)
			}
			if n := testing.AllocsPerRun(100, func() { _, _ = e.decode(record, 0, types.ID{}); e.rows.Reset() }); n > 0 {
				t.Errorf("%q: %v allocations", c, n)
			}
		}
	}
}

func TestUpsertNeedsAKeyThatATombstoneHas(t *testing.T) {
	rel := upserts(declare("broker", "topic"))
	_, err := layout.New(rel, formatOf(t, rel), nil)
	expectError(t, err, "42P16", "primary key")
	rel = upserts(declare("broker", "topic"), catalog.Column{Name: "o", Type: types.Int64, Origin: catalog.FromOffset})
	_, err = layout.New(rel, formatOf(t, rel), nil)
	expectError(t, err, "42P16", `column "o"`)
}

func formatOf(t *testing.T, rel *catalog.Relation) *format.Format {
	f, err := format.Open(rel.Connector, budget.New(0), rel.Name)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestABatchIsFullByItsRowsNotByTheirRecords(t *testing.T) {
	rel := declare("broker", "topic")
	rel.Columns = []catalog.Column{{Name: "v", Type: types.Text}}
	rel.Connector.Encoding, rel.Connector.FormatOptions = "AVRO", map[string]string{"schema.location": "/a.avsc"}
	rel.Connector.Schemas.Value = catalog.SchemaFiles{{Content: []byte(`{"type":"enum","name":"E","symbols":["` + strings.Repeat("S", batch.MaxBytes/3+1) + `"]}`)}}
	e, err := newEmitter(rel, formatOf(t, rel), nil)
	if err == nil {
		e.attach(1, []int{0}, new(transcript))
		err = e.address([]plan.TableID{1})
	}
	for err == nil && !e.full() {
		_, err = e.decode(&client.Records{Value: []byte{0}}, 0, types.ID{})
	}
	if err != nil || e.rows.Len() != 3 {
		t.Errorf("%d rows, %v", e.rows.Len(), err)
	}
}
