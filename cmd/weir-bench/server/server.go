// Package server runs the weir binary as a user would.
//
// It is not part of weir's public API.
package server

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/weirdb/weir/cmd/weir-bench/client"
	"github.com/weirdb/weir/cmd/weir-bench/meter"
)

// Memory is the usual budget.
const Memory = "2GiB"

const (
	startTimeout = 5 * time.Minute // a node first fetches its vnodes
	stopTimeout  = time.Minute
	dialInterval = time.Millisecond // bounds the error of Server.Startup
)

// A Server is a running weir process, and a connection to it.
type Server struct {
	client.Conn
	Listen, HTTP string        // its addresses
	Startup      time.Duration // from the start of the process to its first answer
	// Life measures the process from its start.
	Life meter.Meter

	process *os.Process
	killed  bool
}

// With is In on an empty directory, which it then removes.
func With(ctx context.Context, binary string, use func(*Server) error, flags ...string) error {
	dir, err := os.MkdirTemp("", "weir-bench-data-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return In(ctx, binary, dir, flags, use)
}

// In starts a server on a data directory, calls use, and stops the server. The flags
// override the usual ones. An error carries the server's log.
func In(ctx context.Context, binary, dir string, flags []string, use func(*Server) error) error {
	return run(ctx, []string{binary}, dir, flags, use)
}

// Pinned is In for a process that has only these cores, from its start.
func Pinned(ctx context.Context, cpus []string, binary, dir string, use func(*Server) error) error {
	return run(ctx, []string{"taskset", "--cpu-list", strings.Join(cpus, ","), binary}, dir, nil, use)
}

func run(ctx context.Context, command []string, dir string, flags []string, use func(*Server) error) error {
	s := new(Server)
	if err := freeAddresses(&s.Listen, &s.HTTP); err != nil {
		return err
	}

	alive, stop := context.WithCancel(ctx)
	defer stop()
	var log bytes.Buffer
	serve := []string{"serve", "--data", dir, "--listen", s.Listen, "--http", s.HTTP, "--memory", Memory}
	weir := exec.CommandContext(alive, command[0], slices.Concat(command[1:], serve, flags)...)
	weir.Stdout, weir.Stderr = &log, &log
	weir.Cancel = func() error { return weir.Process.Signal(syscall.SIGTERM) }
	weir.WaitDelay = stopTimeout
	began := time.Now()
	if err := weir.Start(); err != nil {
		return err
	}
	s.process = weir.Process
	var err error
	s.Life, err = meter.Start(s.process.Pid)
	exited := make(chan struct{})
	go func() {
		_ = weir.Wait() // ProcessState tells the outcome
		stop()
		close(exited)
	}()

	if err == nil {
		err = s.connect(alive)
	}
	if err == nil {
		s.Startup = time.Since(began)
		err = use(s)
		s.Close()
	}
	stop()
	<-exited
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if !weir.ProcessState.Success() && !s.killed {
		err = errors.Join(err, fmt.Errorf("weir ended with %v", weir.ProcessState))
	}
	if err != nil {
		return fmt.Errorf("%w\nweir's log:\n%s", err, &log)
	}
	return nil
}

// connect returns once the server has answered a query.
func (s *Server) connect(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if s.Conn, err = s.Connect(ctx); err == nil {
			break
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("weir did not start: %w", err)
		case <-time.After(dialInterval):
		}
	}
	if err = s.Exec(ctx, "SELECT 1"); err != nil {
		s.Close()
	}
	return err
}

// Connect opens another connection.
func (s *Server) Connect(ctx context.Context) (client.Conn, error) {
	return client.Connect(ctx, s.URL())
}

// URL is where a PostgreSQL client finds the server.
func (s *Server) URL() string { return "postgres://root@" + s.Listen + "/dev?sslmode=disable" }

// Kill ends the process as a crash would.
func (s *Server) Kill() error {
	s.killed = true
	return s.process.Kill()
}

// Metric reads one value from /metrics.
func (s *Server) Metric(ctx context.Context, name string) (int64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.HTTP+"/metrics", nil)
	if err != nil {
		return 0, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		if text, found := strings.CutPrefix(lines.Text(), name+" "); found {
			value, err := strconv.ParseFloat(text, 64)
			return int64(value), err
		}
	}
	return 0, errors.Join(fmt.Errorf("/metrics has no %s", name), lines.Err())
}

// CreateSource declares a topic of JSON objects, from its beginning.
func (s *Server) CreateSource(ctx context.Context, name, columns, broker, topic string) error {
	return s.CreateSourceAs(ctx, name, columns, broker, topic, "JSON")
}

// CreateSourceAs is CreateSource for any encoding.
func (s *Server) CreateSourceAs(ctx context.Context, name, columns, broker, topic, encoding string) error {
	return s.Exec(ctx, fmt.Sprintf(`CREATE SOURCE %s %s WITH (
		connector = 'kafka', properties.bootstrap.server = '%s', topic = '%s', scan.startup.mode = 'earliest'
	) FORMAT PLAIN ENCODE %s`, name, columns, broker, topic, encoding))
}

// Measure returns what the server used while it ran a statement.
func (s *Server) Measure(ctx context.Context, sql string) (meter.Usage, error) {
	return s.During(func() error { return s.Exec(ctx, sql) })
}

// During returns what the server used during a call.
func (s *Server) During(call func() error) (meter.Usage, error) {
	m, err := meter.Start(s.process.Pid)
	if err != nil {
		return meter.Usage{}, err
	}
	if err := call(); err != nil {
		return meter.Usage{}, err
	}
	return m.Read()
}
