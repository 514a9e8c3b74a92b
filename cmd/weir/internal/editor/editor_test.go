package editor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var spelled = strings.NewReplacer("<up>", "\x1b[A", "<down>", "\x1bOB", "<right>", "\x1b[C", "<left>", "\x1b[D", "<home>", "\x1b[H",
	"<del>", "\x1b[3~", "<bs>", "\x7f", "<alt>", "\x1b", "<paste>", "\x1b[200~", "</paste>", pasteEnd, "<f5>", "\x1b[15~",
	"^A", "\x01", "^C", "\x03", "^D", "\x04", "^E", "\x05", "^G", "\x07", "^K", "\x0b", "^P", "\x10", "^R", "\x12", "^U", "\x15", "^W", "\x17", "^Y", "\x19")

func typing(keys string, history ...string) *Editor {
	e := New(strings.NewReader(spelled.Replace(keys)), io.Discard)
	e.Prompt, e.Continuation, e.History = "=> ", "-> ", &History{entries: history}
	e.Complete = func(entry string) bool { return strings.HasSuffix(entry, ";") }
	e.Size = func() (int, int) { return 20, 5 }
	return e
}

func TestKeys(t *testing.T) {
	for keys, want := range map[string]string{
		"one\rtwo;\r":                             "one\ntwo;",
		"one\rtwo;<up>^E!\r":                      "one!\ntwo;",
		"abcd\rx\refgh;<left><left><up><up>!\r":   "a!bcd\nx\nefgh;",
		"大阪\rabcd;^A<right><right><up>!<down>?\r": "大!阪\nabc?d;",
		"a\rb;<home><bs>\r":                       "ab;",
		"ae\u0301<bs>;\r":                         "a;",
		"ab;^A<del>^D\r":                          ";",
		"<bs><left><del><down><f5>a;\r":           "a;",
		"one two^W^A^Y ^E;\r":                     "two one ;",
		"one two;<alt>b^K^Ux;\r":                  "x;",
		"a;<alt>\rb;\r":                           "a;\nb;",
		"<paste>a~;\r\n\tb;\r</paste>c;\r":        "a~;\n\tb;\nc;",
		"<up>\r":                                  "select\n2;",
		"<up><up><up>\r":                          "SELECT 1;",
		"draft^P^P^P<down><down>;\r":              "draft;",
		"^Rsel\r":                                 "select\n2;",
		"^Rsel^R^R\r":                             "SELECT 1;",
		"^R1x<bs>^A!\r":                           "!SELECT 1;",
		"mine^Rsel^G;\r":                          "mine;",
	} {
		if got, err := typing(keys, "SELECT 1;", "select\n2;").Read(); got != want || err != nil {
			t.Errorf("%q gave %q and %v; want %q", keys, got, err, want)
		}
	}
	for keys, want := range map[string]error{"^D": io.EOF, "half\r": io.EOF, "a\rb^C": ErrAbandoned, "^Rx^C": ErrAbandoned, "<paste>a;\r": io.EOF} {
		if got, err := typing(keys).Read(); got != "" || !errors.Is(err, want) {
			t.Errorf("%q gave %q and %v; want %v", keys, got, err, want)
		}
	}
}

func TestLongLinesWrapAndTallEntriesScroll(t *testing.T) {
	rows, row, column := layOut("abcde大f\n\x1b", len("abcde大"), "=> ", "-> ", 10)
	if want := []string{"=> abcde", "大f", "-> \uFFFD"}; !slices.Equal(rows, want) || row != 1 || column != 2 {
		t.Errorf("got %q, with the cursor at %d, %d", rows, row, column)
	}
	var out strings.Builder
	s := &screen{out: &out}
	s.show([]string{"a", "b", "c", "d"}, 3, 1, 2)
	s.show([]string{"a", "b", "c", "d"}, 1, 0, 2)
	if want := "\r\x1b[Jc\r\nd\r\x1b[1C" + "\r\x1b[1A\x1b[Jb\r\nc\r\x1b[1A"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestHistoryOutlastsTheSessionButForWhatIsPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "history")
	h, err := OpenHistory(path)
	err = errors.Join(err, h.Add("a\nb", false), h.Add("a\nb", false), h.Add("private", true))
	again, reopening := OpenHistory(path)
	if err != nil || reopening != nil || len(h.entries) != 2 || !slices.Equal(again.entries, []string{"a\nb"}) {
		t.Fatalf("%q became %q (%v, %v)", h.entries, again.entries, err, reopening)
	}
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("the file's mode is %v", info.Mode())
	}
	for i := range 2 * maxEntries {
		if err := h.Add(fmt.Sprint(i), false); err != nil {
			t.Fatal(err)
		}
	}
	again, err = OpenHistory(path)
	if text, _ := os.ReadFile(path); err != nil || strings.Count(string(text), "\n") != maxEntries || again.entries[0] != fmt.Sprint(maxEntries) {
		t.Errorf("the file was not cut to its newest entries (%v)", err)
	}
}
