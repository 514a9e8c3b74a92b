package engine_test

import (
	"regexp"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/engine"
)

// way is one of the configurations under which every transcript must hold.
type way struct {
	name    string
	options engine.Options
	// restartEvery is the number of statements between unasked restarts, or 0.
	restartEvery int
}

var ways = []way{
	{name: "serial", options: engine.Options{Parallelism: 1}},
	{name: "spilling", options: engine.Options{Parallelism: 3, SpillThreshold: tinySpill}},
	{name: "restarting", options: engine.Options{Parallelism: 2}, restartEvery: 5},
}

func TestTranscripts(t *testing.T) {
	for _, tr := range readTranscripts(t) {
		t.Run(tr.name, func(t *testing.T) {
			t.Parallel()
			for i, w := range ways {
				t.Run(w.name, func(t *testing.T) { replay(t, tr, w, *rewrite && i == 0) })
			}
		})
	}
}

// player runs one transcript in one way.
type player struct {
	*server
	way way
	// clock is in microseconds since 1970.
	clock atomic.Int64
	// settings are the statements that bring a new connection to the old one's state.
	settings []string
	// held is set between "restarts off" and "restarts on".
	held         bool
	sinceRestart int
}

var isSetting = regexp.MustCompile(`(?i)^(SET|RESET|DISCARD)\b`)

func replay(t *testing.T, tr *transcript, w way, record bool) {
	p := &player{way: w}
	p.clock.Store(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro())
	w.options.Clock = func() time.Time { return time.UnixMicro(p.clock.Load()) }
	p.server = serve(t, w.options)
	for i, s := range tr.steps {
		if s.directive != "" {
			p.obey(s)
		}
		if !s.isSQL {
			continue
		}
		if w.restartEvery > 0 && p.sinceRestart >= w.restartEvery && !p.held && p.conn.PgConn().TxStatus() == 'I' {
			p.restart(s.line)
		}
		p.sinceRestart++
		if got := s.run(p.client); record {
			tr.steps[i].want = got
		} else {
			tr.compare(t, s, got, s.want)
		}
		if isSetting.MatchString(s.text) {
			p.settings = append(p.settings, s.text)
		}
	}
	p.checkViews(tr.steps[len(tr.steps)-1].line)
	if record {
		tr.write(t)
	}
}

func (p *player) obey(s step) {
	switch {
	case s.text == "portable":
	case s.text == "restart":
		p.restart(s.line)
	case s.text == "restarts off", s.text == "restarts on":
		p.held = s.argument == "off"
	case s.directive == "clock":
		var at time.Time
		if err := p.conn.QueryRow(p.t.Context(), "SELECT $1::text::timestamptz", s.argument).Scan(&at); err != nil {
			p.t.Fatalf("line %d: %v", s.line, err)
		}
		p.clock.Store(at.UnixMicro())
		p.exec("FLUSH")
	default:
		p.t.Fatalf("line %d: cannot understand %q", s.line, s.text)
	}
}

func (p *player) restart(line int) {
	if p.way.restartEvery > 0 {
		p.options.Parallelism = p.options.Parallelism%4 + 1
	}
	p.server.restart()
	p.sinceRestart = 0
	for _, sql := range p.settings {
		p.try(sql) // one that failed the first time fails again
	}
	p.checkViews(line)
}

var viewQuery = regexp.MustCompile(`(?is)^CREATE\s+MATERIALIZED\s+VIEW\s.*?[\s)]AS\b(.*)`)

// checkViews compares each view with its own query, run ad hoc. It leaves out a view
// in which an expression has failed, since there a query ends with the error, and
// one whose query only a view can run, or whose rows depend on when they came.
func (p *player) checkViews(line int) {
	result := p.conn.PgConn().ExecParams(p.t.Context(),
		`SELECT name, definition, schema FROM weir.views WHERE kind = 'materialized view' AND state = 'running' AND error_count = 0
			AND definition NOT ILIKE '%EMIT ON WINDOW CLOSE%' AND definition NOT ILIKE '%AS OF PROCTIME%'`,
		nil, nil, nil, nil).Read()
	if result.Err != nil {
		p.t.Fatalf("line %d: %v", line, result.Err)
	}
	for _, row := range result.Rows {
		name := pgx.Identifier{string(row[2]), string(row[0])}.Sanitize()
		adHoc := p.try(string(viewQuery.FindSubmatch(row[1])[1]))
		if slices.Contains([]string{"0A000", "42809"}, code(adHoc.err)) {
			continue
		}
		if adHoc.err != nil {
			p.t.Errorf("line %d: the query of view %s: %v", line, name, adHoc.err)
		} else if d := difference(p.rows("SELECT * FROM "+name), adHoc.rows); d != "" {
			p.t.Errorf("line %d: view %s differs from its query:\n%s", line, name, d)
		}
	}
}
