package editor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// maxEntries is how many of the newest entries a history offers. Its file is cut to
// those once it has twice as many.
const maxEntries = 1000

// History is the earlier entries, oldest first. Its file has one on each line, as a quoted
// string, and is appended to, so that several sessions can share it. The zero value has no file.
type History struct {
	path    string
	entries []string
}

// OpenHistory reads a file, which need not exist. If it fails, it still returns a history, which has no file.
func OpenHistory(path string) (*History, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return &History{}, err
	}
	h := &History{path: path}
	foreign := false
	for line := range strings.Lines(string(text)) {
		if entry, err := strconv.Unquote(strings.TrimSpace(line)); err == nil {
			h.entries = append(h.entries, entry)
		} else {
			foreign = true
		}
	}
	excess := max(0, len(h.entries)-maxEntries)
	if h.entries = h.entries[excess:]; excess < maxEntries || foreign { // a file that holds anything else is never cut
		return h, nil
	}
	return h, h.store(os.O_TRUNC, h.entries...)
}

// Add appends an entry, unless it repeats the last. One that is private stays out of the file.
// After a failure to write, the history has no file any more.
func (h *History) Add(entry string, private bool) error {
	if n := len(h.entries); n > 0 && h.entries[n-1] == entry {
		return nil
	}
	if h.entries = append(h.entries, entry); private || h.path == "" {
		return nil
	}
	return h.store(os.O_APPEND, entry)
}

func (h *History) store(mode int, entries ...string) (err error) {
	defer func() {
		if err != nil {
			h.path = ""
		}
	}()
	if err := os.MkdirAll(filepath.Dir(h.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	if err != nil {
		return err
	}
	var lines []byte
	for _, entry := range entries {
		lines = append(strconv.AppendQuote(lines, entry), '\n')
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}
