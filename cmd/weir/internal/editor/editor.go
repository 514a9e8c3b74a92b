// Package editor reads entries of several lines from a terminal, with the keys of a shell and
// a history. It is not part of weir's public API.
package editor

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// ErrAbandoned means that Ctrl-C was pressed.
var ErrAbandoned = errors.New("input abandoned")

// Editor reads from a terminal in raw mode. All the lines of an entry can be edited until it is entered.
type Editor struct {
	// Prompt starts the first line, and Continuation the others.
	Prompt, Continuation string
	// Complete reports whether Enter ends an entry, rather than start another line of it.
	Complete func(entry string) bool
	// Size returns the terminal's columns and rows.
	Size    func() (width, height int)
	History *History

	keys   *bufio.Reader
	screen screen

	text   string
	cursor int // a byte of text at which a character starts, or its end
	// killed is what Ctrl-Y puts back.
	killed string
	// recalled is the entry of the history that is shown, or its length for the draft.
	recalled int
	draft    string
}

// New returns an editor whose exported fields are yet to be set.
func New(keys io.Reader, echo io.Writer) *Editor {
	return &Editor{keys: bufio.NewReader(keys), screen: screen{out: echo}}
}

// Read returns an entry, ErrAbandoned, or io.EOF after Ctrl-D on an empty one.
func (e *Editor) Read() (string, error) {
	e.text, e.cursor, e.recalled = "", 0, len(e.History.entries)
	e.screen.write(bracketPastes)
	defer func() {
		e.cursor = len(e.text)
		e.draw(e.Prompt, true)
		e.screen.write("\r\n" + unbracketPastes)
		e.screen.row = 0
	}()
	for {
		if e.keys.Buffered() == 0 {
			e.draw(e.Prompt, false)
		}
		k, err := readKey(e.keys)
		if k.name == "^R" {
			k, err = e.search()
		}
		switch {
		case err != nil:
			return "", err
		case k.name == "^C":
			return "", ErrAbandoned
		case k.name == "^D" && e.text == "":
			return "", io.EOF
		case k.name == enter && e.Complete(e.text):
			return e.text, nil
		}
		e.press(k)
	}
}

func (e *Editor) draw(prompt string, whole bool) {
	width, height := e.Size()
	rows, row, column := layOut(e.text, e.cursor, prompt, e.Continuation, width)
	if whole {
		height = len(rows)
	}
	e.screen.show(rows, row, column, height)
}

func (e *Editor) press(k key) {
	switch k.name {
	case "":
		e.insert(k.text)
	case enter, "M-" + enter:
		e.insert("\n")
	case "^Y":
		e.insert(e.killed)
	case left, "^B":
		e.cursor = e.before()
	case right, "^F":
		e.cursor = e.after()
	case "M-b":
		e.cursor = e.wordBefore()
	case "M-f":
		e.cursor = e.wordAfter()
	case home, "^A":
		e.cursor = e.lineStart(e.cursor)
	case end, "^E":
		e.cursor = e.lineEnd(e.cursor)
	case up:
		if start := e.lineStart(e.cursor); start > 0 {
			e.moveToLine(e.lineStart(start - 1))
		} else {
			e.recall(e.recalled - 1)
		}
	case down:
		if end := e.lineEnd(e.cursor); end < len(e.text) {
			e.moveToLine(end + 1)
		} else {
			e.recall(e.recalled + 1)
		}
	case "^P":
		e.recall(e.recalled - 1)
	case "^N":
		e.recall(e.recalled + 1)
	case backspace:
		e.cut(e.before(), e.cursor)
	case forwardDelete, "^D":
		e.cut(e.cursor, e.after())
	case "^W", "M-" + backspace:
		e.killed = e.cut(e.wordBefore(), e.cursor)
	case "M-d":
		e.killed = e.cut(e.cursor, e.wordAfter())
	case "^U":
		e.killed = e.cut(e.lineStart(e.cursor), e.cursor)
	case "^K":
		e.killed = e.cut(e.cursor, max(e.lineEnd(e.cursor), e.after()))
	case "^L":
		e.screen.clear()
	}
}

func (e *Editor) insert(text string) {
	e.text, e.cursor = e.text[:e.cursor]+text+e.text[e.cursor:], e.cursor+len(text)
}

func (e *Editor) cut(from, to int) (removed string) {
	removed, e.text, e.cursor = e.text[from:to], e.text[:from]+e.text[to:], from
	return removed
}

func (e *Editor) lineStart(at int) int { return strings.LastIndexByte(e.text[:at], '\n') + 1 }

func (e *Editor) lineEnd(at int) int { return at + strings.IndexByte(e.text[at:]+"\n", '\n') }

// next returns the end of the character, as a reader counts them, that starts at a byte.
func (e *Editor) next(at int) int {
	character, _, _, _ := uniseg.FirstGraphemeClusterInString(e.text[at:], -1)
	return at + len(character)
}

func (e *Editor) after() int { return e.next(e.cursor) }

func (e *Editor) before() int {
	at := e.lineStart(max(e.cursor-1, 0))
	for next := e.next(at); next < e.cursor; next = e.next(at) {
		at = next
	}
	return at
}

func inWord(r rune) bool { return unicode.In(r, unicode.L, unicode.M, unicode.N) || r == '_' }

func betweenWords(r rune) bool { return !inWord(r) }

func (e *Editor) wordBefore() int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(e.text[:e.cursor], betweenWords), inWord))
}

func (e *Editor) wordAfter() int {
	return len(e.text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(e.text[e.cursor:], betweenWords), inWord))
}

// moveToLine puts the cursor in its column of the line that starts at a byte, or at that line's end.
func (e *Editor) moveToLine(start int) {
	column, end := uniseg.StringWidth(visible(e.text[e.lineStart(e.cursor):e.cursor])), e.lineEnd(start)
	for e.cursor = start; e.cursor < end && column > 0; e.cursor = e.after() {
		column -= uniseg.StringWidth(visible(e.text[e.cursor:e.after()]))
	}
}

// recall shows an entry of the history or, just past its end, what was being typed.
func (e *Editor) recall(i int) {
	entries := e.History.entries
	if i < 0 || i > len(entries) {
		return
	}
	if e.recalled == len(entries) {
		e.draft = e.text
	}
	if e.recalled, e.text = i, e.draft; i < len(entries) {
		e.text = entries[i]
	}
	e.cursor = len(e.text)
}

// search shows the newest entry that holds what is typed, and an older one for each Ctrl-R. It
// returns the first key that is not its own.
func (e *Editor) search() (key, error) {
	start := e.recalled
	for wanted, label := "", "search"; ; {
		e.draw("("+label+" '"+visible(wanted)+"') ", false)
		k, err := readKey(e.keys)
		from := len(e.History.entries) - 1
		switch {
		case err != nil:
			return k, err
		case k.name == "":
			wanted += k.text
		case k.name == backspace:
			runes := []rune(wanted)
			wanted = string(runes[:max(len(runes)-1, 0)])
		case k.name == "^R":
			from = e.recalled - 1
		case k.name == "^G":
			e.recall(start)
			return k, nil
		default:
			return k, nil
		}
		for from >= 0 && !strings.Contains(strings.ToLower(e.History.entries[from]), strings.ToLower(wanted)) {
			from--
		}
		if label = "search"; from < 0 {
			label = "no match for"
		}
		e.recall(from)
	}
}
