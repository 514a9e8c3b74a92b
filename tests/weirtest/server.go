package weirtest

import (
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	readyLine = regexp.MustCompile(`msg=ready sql=(\S+) http=(\S+) `)
	complaint = regexp.MustCompile(`.*(level=WARN|level=ERROR|DATA RACE).*`)
)

// Server is a data directory, and the `weir serve` that runs on it, if one does.
//
// When the test ends the server must stop cleanly, and must have logged no
// warning or error: it recovers from a failed operator by itself, so right
// answers alone would hide the failure. A test that fails shows the log.
type Server struct {
	// Conn and the addresses are new after each start.
	*Conn
	Addr, HTTP string
	Dir        string
	// Tolerated lists parts of the warnings and errors that may be logged. At
	// first these are the troubles of sources, which SQL shows too, and the epoch
	// that a DROP abandons, as it may on a slow machine.
	Tolerated []string

	t       testing.TB
	flags   []string
	log     *os.File // of all its processes, in turn
	earlier int      // the length of the log before the last
	process *exec.Cmd
	exited  chan struct{}
}

// NewServer returns a server that is not running, and whose directory does not exist yet.
func NewServer(t testing.TB) *Server {
	t.Helper()
	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{Dir: filepath.Join(dir, "data"), Tolerated: []string{`msg="source `, "a DROP could not wait"}, t: t, log: log}
	t.Cleanup(func() {
		defer log.Close()
		for _, line := range complaint.FindAllString(s.Log(), -1) {
			if !slices.ContainsFunc(s.Tolerated, func(part string) bool { return strings.Contains(line, part) }) {
				t.Errorf("weir logged %s", line)
				break
			}
		}
		if t.Failed() {
			t.Logf("weir's log:\n%s", s.Log())
		}
	})
	t.Cleanup(func() {
		if s.process != nil {
			s.Stop(syscall.SIGTERM)
		}
	})
	return s
}

// Start runs a server on an empty directory.
func Start(t testing.TB, flags ...string) *Server {
	t.Helper()
	s := NewServer(t)
	s.Start(flags...)
	return s
}

// Args returns the arguments that serve the directory on free loopback ports.
// The flags come last, and so prevail.
func (s *Server) Args(flags ...string) []string {
	return append([]string{"serve", "--data", s.Dir, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"}, flags...)
}

// Launch starts the process with these flags alone, and does not wait for it.
func (s *Server) Launch(flags ...string) {
	s.t.Helper()
	if s.process != nil {
		s.t.Fatal("the server is already running")
	}
	s.earlier = len(s.Log())
	process, exited := exec.Command(Binary(s.t), s.Args(flags...)...), make(chan struct{})
	process.Stdout, process.Stderr, process.SysProcAttr = s.log, s.log, dieWithParent()
	if err := process.Start(); err != nil {
		s.t.Fatal(err)
	}
	go func() {
		_ = process.Wait() // ProcessState tells the outcome
		close(exited)
	}()
	s.flags, s.process, s.exited = slices.Clone(flags), process, exited
}

// Start launches the process, waits until it is ready, and connects.
func (s *Server) Start(flags ...string) {
	s.t.Helper()
	s.Launch(flags...)
	s.AwaitReady()
}

// AwaitReady follows Launch, and connects.
func (s *Server) AwaitReady() {
	s.t.Helper()
	for deadline := time.After(patience); ; {
		if ready := readyLine.FindStringSubmatch(s.Log()[s.earlier:]); ready != nil {
			s.Addr, s.HTTP = ready[1], ready[2]
			s.Conn = s.Connect()
			return
		}
		select {
		case <-s.exited:
			s.t.Fatalf("weir did not start: %v", s.end(syscall.SIGKILL))
		case <-deadline:
			s.t.Fatalf("weir was not ready within %v: %v", patience, s.end(syscall.SIGQUIT))
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// Signal sends a signal, and waits for nothing.
func (s *Server) Signal(signal syscall.Signal) {
	s.t.Helper()
	if err := s.process.Process.Signal(signal); err != nil {
		s.t.Fatal(err)
	}
}

// Kill sends SIGKILL, and returns once the process is gone.
func (s *Server) Kill() {
	s.t.Helper()
	if state := s.end(syscall.SIGKILL); state.Exited() {
		s.t.Fatalf("weir had ended by itself: %v", state)
	}
}

// Crash kills the process, and starts another with the same flags.
func (s *Server) Crash() {
	s.t.Helper()
	s.Kill()
	s.Start(s.flags...)
}

// Stop sends a signal, and expects the process to exit with status 0.
func (s *Server) Stop(signal syscall.Signal) {
	s.t.Helper()
	if state := s.end(signal); !state.Success() {
		s.t.Fatalf("on the signal %q, weir ended with %v", signal, state)
	}
}

// end signals the process and waits for it. One that lingers gets SIGQUIT, which
// puts its goroutines into the log.
func (s *Server) end(signal syscall.Signal) *os.ProcessState {
	s.t.Helper()
	process := s.process
	s.process = nil
	for _, signal := range []syscall.Signal{signal, syscall.SIGQUIT, syscall.SIGKILL} {
		if err := process.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
			s.t.Fatal(err)
		}
		select {
		case <-s.exited:
			return process.ProcessState
		case <-time.After(patience):
		}
	}
	s.t.Fatalf("process %d does not end", process.Process.Pid)
	return nil
}

// Log returns what the server has printed, over all its starts.
func (s *Server) Log() string {
	s.t.Helper()
	log, err := os.ReadFile(s.log.Name())
	if err != nil {
		s.t.Fatal(err)
	}
	return string(log)
}

// Get requests a path over HTTP.
func (s *Server) Get(path string) (status int, body string) {
	s.t.Helper()
	client := http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + s.HTTP + path)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return response.StatusCode, string(read)
}
