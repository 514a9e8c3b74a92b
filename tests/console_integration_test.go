//go:build integration

package tests

import (
	"os"
	"os/exec"
	"testing"

	"github.com/weirdb/weir/tests/weirtest"
)

// TestConsole runs the tests in tests/console, which drive headless Chromium.
func TestConsole(t *testing.T) {
	script := exec.CommandContext(t.Context(), "../scripts/console", "test")
	script.Env = append(os.Environ(), "WEIR_TEST_BINARY="+weirtest.Binary(t))
	script.Stdout, script.Stderr = t.Output(), t.Output()
	must(t, script.Run())
}
