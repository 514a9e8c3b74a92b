package engine_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/engine"
)

func TestDriverSendsAndReceivesArrays(t *testing.T) {
	conn := serve(t, engine.Options{}).conn
	if _, err := conn.Exec(t.Context(), "CREATE TABLE t (id bigint PRIMARY KEY, tags text[], grid int[][])"); err != nil {
		t.Fatal(err)
	}
	word := `a "b", {c}`
	tags, grid := []*string{&word, nil}, [][]int32{{1, 2, 3}, {4, 5, 6}}
	if _, err := conn.Exec(t.Context(), "INSERT INTO t VALUES (1, $1, $2), (2, '{}', '{{1},{2,3}}')", tags, grid); err != nil {
		t.Fatal(err)
	}

	var ragged [][]int32
	err := conn.QueryRow(t.Context(), "SELECT grid FROM t WHERE id = 2").Scan(&ragged)
	if e, ok := errors.AsType[*pgconn.PgError](err); !ok || e.Code != "0A000" {
		t.Errorf("a ragged array in binary: got %v, %v", ragged, err)
	}

	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		var gotTags []*string
		var gotGrid [][]int32
		err := conn.QueryRow(t.Context(), "SELECT tags, grid FROM t WHERE id = ANY($1) AND tags @> $2", mode, []int64{1, 2, 9}, []string{word}).
			Scan(&gotTags, &gotGrid)
		if err != nil || !reflect.DeepEqual(gotTags, tags) || !reflect.DeepEqual(gotGrid, grid) {
			t.Errorf("%v: got %v, %v, %v", mode, gotTags, gotGrid, err)
		}
	}
}

func TestDriverSendsAndReceivesStructsMapsAndJSON(t *testing.T) {
	conn := serve(t, engine.Options{}).conn
	if _, err := conn.Exec(t.Context(), "CREATE TABLE t (s STRUCT<n int, tags text[]>, m MAP(text, int), j jsonb)"); err != nil {
		t.Fatal(err)
	}
	document := map[string]any{"a": []any{1.5, nil, "é"}}
	if _, err := conn.Exec(t.Context(), "INSERT INTO t VALUES (ROW($1, $2), $3, $4)", 7, []string{"x y"}, "{b:2,a:1}", document); err != nil {
		t.Fatal(err)
	}
	rows, _ := conn.Query(t.Context(), "SELECT s, ARRAY[s], m, j FROM t WHERE j @> $1 AND s = $2", `{"a": [1.5]}`, `(7,"{x y}")`)
	got, err := pgx.CollectOneRow(rows, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
	record := []any{int32(7), []any{"x y"}}
	if want := []any{record, []any{record}, "{a:1,b:2}", document}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v, want %#v", got, err, want)
	}
}
