package server

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
)

// profileSeconds is the longest profile that weir takes.
const profileSeconds = 300

// Profile starts a CPU profile, which save ends and writes to a file. weir ends a profile
// when its client stops sending, so closing that half of the connection still leaves the answer.
func (s *Server) Profile(ctx context.Context, path string) (save func() error, err error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.HTTP)
	if err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintf(conn, "GET /debug/pprof/profile?seconds=%d HTTP/1.0\r\n\r\n", profileSeconds); err != nil {
		conn.Close()
		return nil, err
	}
	return func() error {
		defer conn.Close()
		_ = conn.(*net.TCPConn).CloseWrite() // fails if the profile has run its time, and the answer is there then too
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			return fmt.Errorf("read the profile: %w", err)
		}
		defer response.Body.Close()
		profile, err := io.ReadAll(response.Body)
		if err != nil {
			return fmt.Errorf("read the profile: %w", err)
		}
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("weir refused a profile: %s", profile)
		}
		return os.WriteFile(path, profile, 0o666)
	}, nil
}
