package pgwire

import (
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

var samples = map[types.Type]struct {
	value any
	text  string
}{
	types.Bool:        {true, "t"},
	types.Int16:       {int16(-3), "-3"},
	types.Int32:       {int32(1 << 30), "1073741824"},
	types.Int64:       {int64(-1 << 40), "-1099511627776"},
	types.Float32:     {float32(1.5), "1.5"},
	types.Float64:     {0.1, "0.1"},
	types.Numeric:     {-12345.678, "-12345.678"},
	types.Text:        {"żółw", "żółw"},
	types.Bytea:       {[]byte{0, 255}, `\x00ff`},
	types.Date:        {time.Date(1969, 7, 20, 0, 0, 0, 0, time.UTC), "1969-07-20"},
	types.Time:        {pgtype.Time{Microseconds: 1_500_000, Valid: true}, "00:00:01.5"},
	types.Timestamp:   {time.Date(2024, 2, 29, 1, 2, 3, 4000, time.UTC), "2024-02-29 01:02:03.000004"},
	types.Timestamptz: {time.Unix(86400, 0), "1970-01-02 00:00:00+00"},
	types.Interval:    {pgtype.Interval{Months: 14, Days: -3, Microseconds: 1, Valid: true}, "1 year 2 mons -3 days +00:00:00.000001"},
}

func TestDriverReadsAndWritesEveryType(t *testing.T) {
	conn := startFake(t, defaultLimits).connect(t, "sslmode=prefer&max_protocol_version=3.2")
	if got := conn.PgConn().ParameterStatus("server_version"); got != "17.0" {
		t.Errorf("server_version is %q", got)
	}
	for typ, sample := range samples {
		sql := "select $1::" + typ.String()
		var text string
		if err := conn.QueryRow(t.Context(), sql, pgx.QueryResultFormats{pgx.TextFormatCode}, sample.value).Scan(&text); err != nil || text != sample.text {
			t.Errorf("%v as text: got %q, %v; want %q", typ, text, err, sample.text)
		}
		value := reflect.New(reflect.TypeOf(sample.value))
		err := conn.QueryRow(t.Context(), sql, pgx.QueryResultFormats{pgx.BinaryFormatCode}, sample.text).Scan(value.Interface())
		if err != nil || !reflect.DeepEqual(value.Elem().Interface(), sample.value) {
			t.Errorf("%v as binary: got %v, %v; want %v", typ, value.Elem(), err, sample.value)
		}
	}
}

func TestErrorsCarryTheirFields(t *testing.T) {
	conn := startFake(t, defaultLimits).connect(t, "")
	const sql = "'żółw🐢' nonsense"
	_, simple := conn.Exec(t.Context(), sql)
	_, extended := conn.Prepare(t.Context(), "", sql)
	want := pgconn.PgError{Severity: "ERROR", SeverityUnlocalized: "ERROR", Code: "42601", Message: "syntax error",
		Detail: "A \\0 and a \uFFFD.", Hint: "Make sense.", Position: 9}
	for _, err := range []error{simple, extended} {
		if got, ok := errors.AsType[*pgconn.PgError](err); !ok || *got != want {
			t.Errorf("got %#v, want %#v", err, want)
		}
	}
}

func TestChangedResultTypeIsRefusedUntilPreparedAgain(t *testing.T) {
	f := startFake(t, defaultLimits)
	conn := f.connect(t, "")
	run := func() error { return conn.QueryRow(t.Context(), "shifting").Scan() }
	if err := run(); !errors.Is(err, pgx.ErrNoRows) {
		t.Fatal(err)
	}
	f.altered.Store(true)
	if e, ok := errors.AsType[*pgconn.PgError](run()); !ok || e.Code != "0A000" || e.Routine != "RevalidateCachedQuery" {
		t.Fatalf("got %#v", e)
	}
	if err := run(); !errors.Is(err, pgx.ErrNoRows) {
		t.Fatal(err)
	}
}

func TestPipelineOfManyStatements(t *testing.T) {
	var pipeline pgx.Batch
	got := make([]int, 5000)
	for i := range got {
		pipeline.Queue(echo, i).QueryRow(func(row pgx.Row) error { return row.Scan(&got[i]) })
	}
	if err := startFake(t, defaultLimits).connect(t, "").SendBatch(t.Context(), &pipeline).Close(); err != nil {
		t.Fatal(err)
	}
	for i, n := range got {
		if n != i {
			t.Fatalf("statement %d returned %d", i, n)
		}
	}
}

func TestSmallResultsTakeOneWriteAndLargeOnesBoundedChunks(t *testing.T) {
	f := startFake(t, defaultLimits)
	conn := f.connect(t, "").PgConn()
	f.takeWrites()
	if err := errors.Join(conn.Exec(t.Context(), four+";"+four).Close(), conn.ExecParams(t.Context(), four, nil, nil, nil, nil).Read().Err); err != nil {
		t.Fatal(err)
	}
	if writes := f.takeWrites(); len(writes) != 2 {
		t.Errorf("two round trips took writes of %v", writes)
	}
	result := conn.ExecParams(t.Context(), "select generate_series(1,50000)", nil, nil, nil, nil).Read()
	if result.Err != nil || len(result.Rows) != 50000 || result.CommandTag.String() != "SELECT 50000" {
		t.Fatalf("%d rows, tag %q, error %v", len(result.Rows), result.CommandTag, result.Err)
	}
	if largest := slices.Max(f.takeWrites()); largest > chunkBytes+100 {
		t.Errorf("one write had %d bytes", largest)
	}
}

func TestRowsAreEncodedWithoutAllocating(t *testing.T) {
	out := make([]byte, 0, 100)
	for typ, sample := range samples {
		raw, err := typ.ParseText(nil, []byte(sample.text))
		if err != nil {
			t.Fatal(err)
		}
		column := batch.NewColumn(typ)
		column.AppendRaw(raw)
		if n := testing.AllocsPerRun(10, func() {
			_, _ = appendDataRow(out, []*batch.Column{column, column}, 0, []bool{false, true}, datetime.Zone{})
		}); n != 0 {
			t.Errorf("%v: %v allocations", typ, n)
		}
	}
}
