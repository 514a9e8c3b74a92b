package flink

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed pom.xml src
var project embed.FS

// A Harness is the compiled Java program, with Flink's jars.
type Harness struct{ target string }

// Build compiles the harness with Maven, in the user's cache directory, unless
// these sources were compiled there before.
func Build(ctx context.Context) (Harness, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return Harness{}, err
	}
	digest, err := projectDigest()
	if err != nil {
		return Harness{}, err
	}
	cache = filepath.Join(cache, "weir")
	h := Harness{target: filepath.Join(cache, fmt.Sprintf("flink-%.6x", digest))}
	if _, err := os.Stat(h.target); err == nil {
		return h, nil
	}

	if err := os.MkdirAll(cache, 0o777); err != nil {
		return Harness{}, err
	}
	dir, err := os.MkdirTemp(cache, "build-")
	if err != nil {
		return Harness{}, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, project); err != nil {
		return Harness{}, err
	}
	maven := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", "compile")
	maven.Dir = dir
	if output, err := maven.CombinedOutput(); err != nil {
		return Harness{}, fmt.Errorf("build the Flink harness, which needs Maven and a JDK 17: %w\n%s", err, output)
	}
	return h, os.Rename(filepath.Join(dir, "target"), h.target)
}

func (h Harness) classPath() string {
	return filepath.Join(h.target, "classes") + string(filepath.ListSeparator) + filepath.Join(h.target, "dependency", "*")
}

func projectDigest() ([]byte, error) {
	hash := sha256.New()
	err := fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := project.ReadFile(name)
		fmt.Fprintf(hash, "%q %q\n", name, content)
		return err
	})
	return hash.Sum(nil), err
}
