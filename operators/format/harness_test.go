package format

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/binder"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/budget"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// schemaFile writes a file, and returns the option that names it.
func schemaFile(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return "schema.location = 'file://" + path + "'"
}

// declare does what CREATE TABLE does for the topic "t".
func declare(t testing.TB, columns, clause string) (*catalog.Relation, *Format, error) {
	statements, err := parser.Parse("CREATE TABLE t " + columns + " WITH (connector = 'kafka') FORMAT " + clause)
	if err != nil {
		return nil, nil, err
	}
	derive := func(r *catalog.Relation) ([]types.Field, error) {
		return Derive(context.Background(), r.Connector, "t")
	}
	bound, err := binder.Bind(statements[0], binder.Context{Catalog: catalog.New(), Derive: derive})
	if err != nil {
		return nil, nil, err
	}
	r := bound.(*stmt.Create).Relation
	if err := Load(context.Background(), r.Connector, "t"); err != nil {
		return nil, nil, err
	}
	f, err := Open(r.Connector, budget.New(1<<30), "t")
	if err != nil {
		return nil, nil, err
	}
	t.Cleanup(f.Close)
	_, err = f.Check(r.Visible())
	return r, f, err
}

// harness decodes each record twice, with its columns built and without.
type harness struct {
	relation *catalog.Relation
	decoder  Decoder
	rows     *batch.Batch
}

func open(t testing.TB, columns, encoding string) *harness {
	t.Helper()
	r, f, err := declare(t, columns, "PLAIN ENCODE "+encoding)
	if err != nil {
		t.Fatal(err)
	}
	return &harness{r, must(f.NewDecoder(r.Visible(), nil)), batch.New(r.Types()[:len(r.Visible())])}
}

// resolving fetches the schemas that a call asks for.
func resolving(call func() error) error {
	for {
		err := call()
		pending, ok := errors.AsType[*Pending](err)
		if !ok {
			return err
		}
		if err := pending.Resolve(context.Background()); err != nil {
			return err
		}
	}
}

// decode returns the row's values between bars. It fails the test if a decoder breaks its contract.
func (h *harness) decode(t testing.TB, record []byte) (string, error) {
	t.Helper()
	h.rows.Reset()
	original := slices.Clone(record)
	err := resolving(func() error { return h.decoder.Decode(record, h.rows.Columns) })
	if unbuilt := h.decoder.Decode(record, make([]*batch.Column, len(h.rows.Columns))); (unbuilt == nil) != (err == nil) {
		t.Fatalf("%q: built, %v; unbuilt, %v", record, err, unbuilt)
	}
	if !slices.Equal(record, original) {
		t.Fatalf("%q was changed", original)
	}
	for _, c := range h.rows.Columns {
		if (c.Len() == 1) != (err == nil) || c.Len() > 1 {
			t.Fatalf("%q: a column has %d values after %v", record, c.Len(), err)
		}
	}
	if err != nil {
		return "", err
	}
	return rowText(h.rows.Columns, 0), nil
}

func rowText(columns []*batch.Column, row int) string {
	values := make([]string, len(columns))
	for i, c := range columns {
		if values[i] = "NULL"; !c.IsNull(row) {
			values[i] = c.Value(row).String()
		}
	}
	return strings.Join(values, "|")
}

// expect takes a row, or after "!" a part of the reason for a refusal.
func (h *harness) expect(t testing.TB, record []byte, want string) {
	t.Helper()
	got, err := h.decode(t, record)
	if reason, refused := strings.CutPrefix(want, "!"); refused != (err != nil) || refused && !strings.Contains(err.Error(), reason) || !refused && got != want {
		t.Errorf("%.200q:\n got %.1000s, %v\nwant %s", record, got, err, want)
	}
}

func (h *harness) expectNoAllocation(t *testing.T, records ...[]byte) {
	t.Helper()
	if n := testing.AllocsPerRun(20, func() {
		h.rows.Reset()
		for _, record := range records {
			if err := h.decoder.Decode(record, h.rows.Columns); err != nil {
				t.Fatal(err)
			}
		}
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

// columnList returns the names and the types of the columns.
func (h *harness) columnList() string {
	var columns []string
	for _, c := range h.relation.Visible() {
		columns = append(columns, c.Name+" "+c.Type.String())
	}
	return strings.Join(columns, ", ")
}

// fuzz checks the decoders' contract on any record.
func fuzz(f *testing.F, seeds [][]byte, harnesses ...*harness) {
	for _, seed := range seeds {
		f.Add(seed)
		f.Add(seed[:len(seed)/2])
	}
	f.Fuzz(func(t *testing.T, record []byte) {
		for _, h := range harnesses {
			_, _ = h.decode(t, record) // which checks the outcome, whichever it is
		}
	})
}

func expectError(t *testing.T, err error, code sqlerr.Code, part string) {
	t.Helper()
	if err == nil {
		t.Errorf("no error, want %q", part)
	} else if e := sqlerr.From(err); e.Code != code || !strings.Contains(e.Message+" "+e.Hint, part) {
		t.Errorf("got %+v, want %s and %q", *e, code, part)
	}
}

// fuzzSchema checks the decoders' contract under any schema that parses.
func fuzzSchema(t *testing.T, encoding, text string, record []byte) {
	f := &Format{options: options{encoding: encoding}}
	s, err := f.parse(t.Context(), catalog.SchemaFiles{{Name: "schema", Content: []byte(text)}}, "")
	if err != nil {
		return
	}
	var fields []types.Field
	if s.avro != nil {
		fields, _ = s.avro.Columns(false) // without which there are no columns
	} else {
		fields, _ = s.protobuf.Columns(nil)
	}
	for _, asJSON := range []bool{false, true} {
		var columns []catalog.Column
		h := &harness{rows: &batch.Batch{}}
		for _, field := range fields {
			if asJSON {
				field.Type = types.JSONB
			}
			columns, h.rows.Columns = append(columns, catalog.Column{Name: field.Name, Type: field.Type}), append(h.rows.Columns, batch.NewColumn(field.Type))
		}
		h.decoder = f.compile(s, s, columns, true)
		_, _ = h.decode(t, record) // which checks the outcome, whichever it is
	}
}
