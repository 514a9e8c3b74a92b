package config

import (
	"fmt"
	"os"
	"strings"
)

// SecretKeys reads a file with a key on each line, or returns nil for an empty path. Blank
// lines, those that start with # and the spaces around a key do not count.
func SecretKeys(path string) (keys []string, err error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--secret-key-file: %w", err)
	}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		if key := strings.TrimSpace(line); key != "" && key[0] != '#' {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("--secret-key-file: %s holds no key: make one with \"openssl rand -hex 32\"", path)
	}
	return keys, nil
}
