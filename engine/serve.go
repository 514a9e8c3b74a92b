package engine

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/engine/internal/access"
	"github.com/weirdb/weir/engine/internal/console"
	"github.com/weirdb/weir/engine/internal/metrics"
	"github.com/weirdb/weir/engine/internal/pgwire"
)

// httpTimeout bounds how long an HTTP client may take over a request, or stay idle.
const httpTimeout = 30 * time.Second

// Serve answers PostgreSQL clients on sql, and HTTP requests on web unless that
// is nil. It returns nil once ctx has ended or the DB is closing, and has then
// closed both listeners and every connection. Options.Access says whom it admits.
func (db *DB) Serve(ctx context.Context, sql, web net.Listener) error {
	ctx, leave, err := db.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	routes, err := db.routes()
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	check := func() error {
		if err := db.Ready(ctx); ctx.Err() != nil {
			return nil
		} else if err := cmp.Or(err, db.CheckListener(sql), db.CheckListener(web)); err != nil {
			return err
		}
		db.warnExposed(sql)
		db.warnExposed(web)
		return nil
	}
	if db.node != nil { // it answers probes meanwhile
		group.Go(check)
	} else if err := check(); err != nil {
		return err
	}
	group.Go(func() error { return pgwire.Serve(ctx, sql, db.backend, db.door(sql), db.backend.DB.Budget, db.logger) })
	if web != nil {
		routes = db.door(web).Guard(db.access.HTTPHosts, routes)
		if db.certificate != nil {
			web = tls.NewListener(web, access.Config(db.certificate.Current, "http/1.1"))
		}
		server := &http.Server{Handler: db.admitting(routes), ReadTimeout: httpTimeout, ErrorLog: slog.NewLogLogger(db.logger.Handler(), slog.LevelWarn)}
		group.Go(func() error {
			if err := server.Serve(web); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		})
		group.Go(func() error {
			<-ctx.Done()
			return server.Close()
		})
	}
	return group.Wait()
}

// admitting makes Close wait for the requests that are under way.
func (db *DB) admitting(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, leave, err := db.enter(r.Context())
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		defer leave()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// routes are served behind the guard, so each has an access.User unless the guard leaves its path open.
func (db *DB) routes() (http.Handler, error) {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", db.backend.DB.Telemetry().Page())
	mux.Handle("GET /debug/pprof/{name}", access.Superuser(http.HandlerFunc(metrics.Profile)))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := db.readiness(r.Context()); err != nil {
			http.Error(w, "recovering: "+err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux, console.Mount(mux, db.connectConsole)
}
