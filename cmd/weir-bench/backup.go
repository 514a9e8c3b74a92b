package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/cmd/weir-bench/server"
)

const (
	// A row's payload is so many MD5 digests in hexadecimal, which hardly compress.
	payloadDigests = 16
	payloadBytes   = 32 * payloadDigests
	// loadRows is how many rows one statement inserts.
	loadRows = 10_000
	// settled is how long the store's files must stay the same for compactions to count as done.
	settled = 3 * time.Second
	// baseline is how long commits are timed with no backup under way.
	baseline = 2 * time.Second
	megabyte = 1e6
)

// backupRun is one measurement, in a directory of its own.
type backupRun struct {
	weir, dir string
	rows      int64
	out       io.Writer
}

func backupCommand(weir *string) *cobra.Command {
	var megabytes int64
	cmd := &cobra.Command{
		Use:   "backup",
		Short: "Measure what a backup stalls, what the next one copies, and how long a restore takes",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if megabytes < 1 {
				return errors.New("--megabytes must be at least 1")
			}
			b := &backupRun{weir: *weir, rows: stateRows(megabytes), out: cmd.OutOrStdout()}
			if b.dir, err = os.MkdirTemp("", "weir-bench-backup-"); err != nil {
				return err
			}
			defer os.RemoveAll(b.dir)
			return b.run(cmd.Context())
		},
	}
	cmd.Flags().Int64Var(&megabytes, "megabytes", 2000, "the size of the state")
	return cmd
}

func stateRows(megabytes int64) int64 {
	return (megabytes*megabyte/payloadBytes/loadRows + 1) * loadRows
}

func (b *backupRun) path(names ...string) string {
	return filepath.Join(b.dir, filepath.Join(names...))
}

func (b *backupRun) run(ctx context.Context) error {
	var before, after []string
	const digest = "SELECT count(*), sum(id), sum(version), max(md5(payload)) FROM state"
	err := server.In(ctx, b.weir, b.path("original"), nil, func(s *server.Server) (err error) {
		if err := b.load(ctx, s); err != nil {
			return err
		} else if err := b.settle(ctx); err != nil {
			return err
		}
		if err := b.measureBackups(ctx, s); err != nil {
			return err
		}
		before, err = s.SortedRows(ctx, digest)
		return err
	})
	if err = errors.Join(err, os.RemoveAll(b.path("original"))); err != nil {
		return err
	}
	if err := b.measureRestore(ctx); err != nil {
		return err
	}
	err = server.In(ctx, b.weir, b.path("restored"), nil, func(s *server.Server) (err error) {
		after, err = s.SortedRows(ctx, digest)
		return err
	})
	if err == nil && !slices.Equal(before, after) {
		return fmt.Errorf("wrong result: the original had %v, and the restored database has %v", before, after)
	}
	return err
}

func (b *backupRun) load(ctx context.Context, s *server.Server) error {
	log.Printf("loading %d rows", b.rows)
	var numbers, digests []string
	for n := range loadRows {
		numbers = append(numbers, fmt.Sprintf("(%d)", n))
	}
	for n := range payloadDigests {
		digests = append(digests, fmt.Sprintf("md5((id * %d + %d)::text)", payloadDigests, n))
	}
	err := s.Exec(ctx, `CREATE TABLE state (id bigint PRIMARY KEY, version int, payload text);
		CREATE TABLE probe (n int); CREATE TABLE numbers (n bigint); INSERT INTO numbers VALUES `+strings.Join(numbers, ", "))
	for first := int64(0); first < b.rows && err == nil; first += loadRows {
		err = s.Exec(ctx, fmt.Sprintf("INSERT INTO state SELECT id, 0, %s FROM (SELECT n + %d AS id FROM numbers) ids", strings.Join(digests, " || "), first))
	}
	return err
}

// settle waits until the store has stopped compacting.
func (b *backupRun) settle(ctx context.Context) error {
	for last := []string(nil); ; {
		tables, err := filepath.Glob(b.path("original", "store", "*.sst"))
		if err != nil || last != nil && slices.Equal(tables, last) {
			return err
		}
		if last = append([]string{}, tables...); !pause(ctx, settled) {
			return ctx.Err()
		}
	}
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func (b *backupRun) measureBackups(ctx context.Context, s *server.Server) error {
	for _, title := range []string{"first backup", "with no change"} {
		if err := b.backUp(ctx, s, "backups", title); err != nil {
			return err
		}
	}
	if err := s.Exec(ctx, "UPDATE state SET version = 1 WHERE id % 100 = 0"); err != nil {
		return err
	}
	if err := b.settle(ctx); err != nil {
		return err
	}
	if err := b.backUp(ctx, s, "backups", "after 1% of the keys changed"); err != nil {
		return err
	}
	idle, err := slowestCommit(ctx, s, func() error { pause(ctx, baseline); return nil })
	if err != nil {
		return err
	}
	busy, err := slowestCommit(ctx, s, func() error { return b.backUp(ctx, s, "elsewhere", "full backup under writes") })
	if err != nil {
		return err
	}
	fmt.Fprintf(b.out, "slowest commit: %s during it, %s before it\n", millis(busy), millis(idle))
	return os.RemoveAll(b.path("elsewhere"))
}

func (b *backupRun) backUp(ctx context.Context, s *server.Server, to, title string) error {
	usage, err := s.Measure(ctx, "BACKUP TO '"+b.path(to)+"'")
	if err != nil {
		return err
	}
	rows, err := s.Integers(ctx, `SELECT bytes, copied_bytes, (extract(epoch FROM commit_stall) * 1e6)::bigint
		FROM weir.backups ORDER BY started_at DESC LIMIT 1`)
	if err != nil {
		return err
	}
	size, copied, stall := float64(rows[0][0]), float64(rows[0][1]), time.Duration(rows[0][2])*time.Microsecond
	_, err = fmt.Fprintf(b.out, "%s: copied %.1f of %.1f MB (%.3f%%) in %.2f s, and held commits back for %s\n",
		title, copied/megabyte, size/megabyte, 100*copied/size, usage.Seconds, millis(stall))
	return err
}

// slowestCommit writes a row at a time while during runs, and returns the longest wait.
func slowestCommit(ctx context.Context, s *server.Server, during func() error) (slowest time.Duration, err error) {
	conn, err := s.Connect(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	writing, stop := context.WithCancel(ctx)
	var writer errgroup.Group
	writer.Go(func() (err error) {
		for err == nil && writing.Err() == nil {
			began := time.Now()
			err = conn.Exec(ctx, "INSERT INTO probe VALUES (1)")
			slowest = max(slowest, time.Since(began))
		}
		return err
	})
	err = during()
	stop()
	err = errors.Join(err, writer.Wait())
	return slowest, err
}

func (b *backupRun) measureRestore(ctx context.Context) error {
	began := time.Now()
	if output, err := exec.CommandContext(ctx, b.weir, "restore", "--from", b.path("backups"), "--data", b.path("restored")).CombinedOutput(); err != nil {
		return fmt.Errorf("weir restore: %w\n%s", err, output)
	}
	restoring := time.Since(began)
	began = time.Now()
	if err := copyDurably(b.path("copy"), b.path("restored", "store")); err != nil {
		return err
	}
	copying := time.Since(began)
	_, err := fmt.Fprintf(b.out, "restore: %.2f s, which is %.2f times the %.2f s of copying its files\n",
		restoring.Seconds(), restoring.Seconds()/copying.Seconds(), copying.Seconds())
	return errors.Join(err, os.RemoveAll(b.path("copy")))
}

// copyDurably does what cp -r and sync would.
func copyDurably(to, from string) error {
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return err
	}
	return filepath.WalkDir(to, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(file.Sync(), file.Close())
	})
}
