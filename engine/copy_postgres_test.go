//go:build integration

package engine_test

import (
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
)

func TestCopyAgreesWithPostgreSQL(t *testing.T) {
	pg, s := postgres(t), serve(t, engine.Options{})
	pg.exec(copyTable + ";" + awkward)
	s.exec(awkward)
	for _, k := range portableCopies {
		got, _, _ := strings.Cut(pg.load(k, strings.NewReader(k.data)), " COPY t")
		if want, _, _ := strings.Cut(k.want, " COPY t"); got != want {
			t.Errorf("%s of %q: PostgreSQL gave %q; want %q", k.options, k.data, got, want)
		}
	}
	for _, options := range append(copyOptions, "CSV FORCE QUOTE *") {
		sql := "COPY (SELECT * FROM awkward ORDER BY id) TO STDOUT " + options
		if got, want := s.copyTo(sql), pg.copyTo(sql); got != want {
			t.Errorf("%s\n got %q\nwant %q", sql, got, want)
		}
	}
}
