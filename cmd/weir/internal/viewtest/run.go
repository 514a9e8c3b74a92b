package viewtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/weirdb/weir/cmd/weir/internal/definition"
	"github.com/weirdb/weir/cmd/weir/internal/shell"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Extension is that of the files that are found in a directory.
const Extension = ".weirtest"

// Run runs those tests of some files and directories whose names match, each in a new
// database, and reports to out. It returns shell.ErrFailed if one fails or a file is faulty.
func Run(ctx context.Context, paths []string, match *regexp.Regexp, out io.Writer) error {
	paths, err := expand(paths)
	if err != nil {
		return err
	}
	passed, failed := 0, 0
	fail := func(title string, err error) {
		failed++
		text := strings.TrimSpace(err.Error() + "\n" + sqlerr.From(err).Hint)
		fmt.Fprintf(out, "FAIL  %s\n      %s\n", title, strings.ReplaceAll(text, "\n", "\n      "))
	}
	for _, path := range paths {
		f, err := read(path)
		if err != nil {
			fail(path, err)
			continue
		}
		for _, t := range f.tests {
			if !match.MatchString(t.name) {
				continue
			}
			title := fmt.Sprintf("%s:%d: %s", path, t.line, t.name)
			if err := f.run(ctx, t); ctx.Err() != nil {
				return errors.New("interrupted")
			} else if err != nil {
				fail(title, err)
			} else {
				passed++
				fmt.Fprintln(out, "ok   ", title)
			}
		}
	}
	if passed+failed == 0 {
		return fmt.Errorf("no test has a name that matches %q", match)
	}
	if fmt.Fprintf(out, "%d passed, %d failed\n", passed, failed); failed > 0 {
		return shell.ErrFailed
	}
	return nil
}

// expand puts the test files below a directory in its place.
func expand(paths []string) (files []string, _ error) {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
		} else if !info.IsDir() {
			files = append(files, path)
			continue
		}
		before := len(files)
		err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && strings.EqualFold(filepath.Ext(name), Extension) {
				files = append(files, filepath.Join(path, name))
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path, err)
		} else if len(files) == before {
			return nil, fmt.Errorf("%s has no file whose name ends in %s", path, Extension)
		}
	}
	return files, nil
}

// run stops at the first step that fails.
func (f *file) run(ctx context.Context, t test) (err error) {
	sandbox, err := definition.NewSandbox()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sandbox.Close()) }()
	b := &bench{Sandbox: sandbox, path: f.path, own: map[definition.ID]bool{}}
	for _, s := range slices.Concat(f.setup, t.steps) {
		if err := b.take(ctx, s); err != nil {
			return err
		}
	}
	return nil
}
