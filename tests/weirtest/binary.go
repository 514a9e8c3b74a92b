// Package weirtest runs the weir binary for tests, and talks to it as a user
// would: through flags, signals, SQL and HTTP. Unless they return an error, its
// functions fail the test on any, and so belong on the test's own goroutine.
//
// It is not part of weir's public API.
package weirtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	mainPackage = "github.com/weirdb/weir/cmd/weir"
	// patience is how long a test waits for something that is bound to happen.
	patience = 60 * time.Second
)

// binaryDir is where the binary is built. Main owns it.
var binaryDir string

// Main runs a package's tests, and then removes the binary. Call it from TestMain.
func Main(m *testing.M) (code int) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "weirtest-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryDir)
	return m.Run()
}

// Binary returns the path of weir, built once with the test's own tags and race detector.
func Binary(t testing.TB) string {
	t.Helper()
	return built(t, buildLikeTest)
}

// ReleaseBinary is Binary as users build it. The checks of a test's build take memory.
func ReleaseBinary(t testing.TB) string {
	t.Helper()
	return built(t, buildRelease)
}

func built(t testing.TB, once func() (string, error)) string {
	t.Helper()
	path, err := once()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var buildRelease = sync.OnceValues(func() (string, error) { return build("weir-release") })

var buildLikeTest = sync.OnceValues(func() (string, error) {
	var flags []string
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == "-tags" || s.Key == "-race" {
				flags = append(flags, s.Key+"="+s.Value)
			}
		}
	}
	return build("weir", flags...)
})

func build(name string, flags ...string) (string, error) {
	if binaryDir == "" {
		return "", errors.New("TestMain must call weirtest.Main")
	}
	path := filepath.Join(binaryDir, name)
	args := append([]string{"build", "-buildvcs=false", "-o", path}, flags...)
	if output, err := exec.Command("go", append(args, mainPackage)...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building weir: %w\n%s", err, output)
	}
	return path, dependOnSources()
}

// dependOnSources opens the directories that weir is built from. go test sees
// what a test opens but not what its children do, and would otherwise report a
// cached pass after weir has changed.
func dependOnSources() error {
	dirs, err := exec.Command("go", "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", mainPackage).Output()
	if err != nil {
		return fmt.Errorf("listing weir's packages: %w", err)
	}
	for dir := range strings.Lines(string(dirs)) {
		if _, err := os.ReadDir(strings.TrimSuffix(dir, "\n")); err != nil {
			return err
		}
	}
	return nil
}

// Run runs a program to its end, and returns its exit status and all that it printed.
func Run(t testing.TB, stdin, program string, args ...string) (status int, output string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin, cmd.SysProcAttr = strings.NewReader(stdin), dieWithParent()
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || ctx.Err() != nil {
		t.Fatalf("%s: %v\n%s", cmd, errors.Join(ctx.Err(), err), printed)
	}
	return cmd.ProcessState.ExitCode(), string(printed)
}
