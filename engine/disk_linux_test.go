//go:build integration

package engine_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/weirdb/weir/engine"
)

// ownMounts tells the test's process that it has a mount namespace to itself.
const ownMounts = "WEIR_TEST_OWN_MOUNTS"

func TestRealFileSystemIsFilledAndFreed(t *testing.T) {
	t.Parallel()
	if os.Getenv(ownMounts) == "" {
		// In namespaces of its own any user may mount, and no mount outlives the test.
		again := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", os.Args[0], "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), ownMounts+"=1")
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", again, err, output)
		}
		return
	}
	s, small := serve(t, engine.Options{Parallelism: 2}), t.TempDir()
	s.stop()
	if err := syscall.Mount("tmpfs", small, "tmpfs", 0, "size=64m"); err != nil {
		t.Fatal(err)
	}
	defer func() {
		s.stop()
		if err := syscall.Unmount(small, 0); err != nil {
			t.Error(err)
		}
	}()
	s.dir = filepath.Join(small, "data")
	s.start()

	stranger := filepath.Join(small, "stranger")
	s.outlastFullDisk(func() {
		if err := os.WriteFile(stranger, make([]byte, 64<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("filling the file system gave %v", err)
		}
	}, func() {
		if err := os.Remove(stranger); err != nil {
			t.Fatal(err)
		}
	})

	// Now weir fills it by itself, and a DROP frees it.
	s.exec("CREATE TABLE hog (id int, body text)")
	var err error
	for range 100 {
		if err = s.try(bulk("hog", 20_000)).err; err != nil {
			break
		}
	}
	expectError(t, err, "53100", "is full")
	s.exec("DROP TABLE hog")
	s.await("INSERT INTO t VALUES (0, ''); SELECT count(*) FROM t", "2001")
}
