package json

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/sqlerr"
)

// These bound what a decoder remembers. A key beyond them is looked up by name
// each time. Keys without a column have their own allowance, so that a topic
// whose keys are data cannot crowd out the others.
const (
	maxKeyText       = 128 // bytes
	maxKeysPerField  = 8   // spellings, on average
	maxUnmatchedKeys = 256
)

// keyWordBytes is how much of a key is compared without a call.
const keyWordBytes = 16

// key is the text that leads from one value to the next, as a producer writes
// it: `{"id":` or `, "price": `. Comparing it checks the punctuation and finds
// the column in one step.
type key struct {
	// words is the start of text, and masks selects the bytes that it has.
	words, masks [keyWordBytes / 8]uint64
	text         []byte
	field        *field // nil if no column has the name
	exact        uint64 // 1 if the letter case matches too
	// next holds keys that have followed this one, in the order of their coming.
	// A newcomer that finds no room replaces each in turn.
	next     [4]*key
	replaced uint8
}

// startsAt reports whether the first words of k's text are at an offset.
func (k *key) startsAt(p padded, at int) bool {
	return p.word(at)&k.masks[0] == k.words[0] && p.word(at+8)&k.masks[1] == k.words[1]
}

// predict returns the follower of k that is at an offset, if there is one.
func (s *scanner) predict(k *key, at int) *key {
	for _, n := range &k.next {
		if n != nil && n.startsAt(s.padded(), at) && (len(n.text) <= keyWordBytes || bytes.HasPrefix(s.data[at:], n.text)) {
			return n
		}
	}
	return nil
}

// keyTable finds the field for a key that was not predicted.
type keyTable struct {
	root      key // comes before a record's first key
	transient key // stands for any key that is not remembered
	known     map[string]*key
	// matchedRoom and unmatchedRoom count the keys that known can still take.
	matchedRoom, unmatchedRoom int

	byName       map[string]*field
	byFolded     map[string][]*field
	name, folded []byte // scratch space
}

func (t *keyTable) init(fields []field) {
	t.known, t.byName, t.byFolded = map[string]*key{}, map[string]*field{}, map[string][]*field{}
	t.matchedRoom, t.unmatchedRoom = maxKeysPerField*len(fields), maxUnmatchedKeys
	for i := range fields {
		f := &fields[i]
		folded := string(fold(nil, []byte(f.Name)))
		t.byName[f.Name], t.byFolded[folded] = f, append(t.byFolded[folded], f)
	}
}

// readKey reads up to the value that follows previous's, and teaches previous
// to predict it. It returns no key if the record ends, well or badly.
func (d *Decoder) readKey(previous *key, start int) (k *key, value int, err error) {
	first, at := previous == &d.keys.root, skipSpace(d.data, start)
	switch {
	case first && d.data[skipSpace(d.data, at+1)] == '}':
		return nil, 0, d.checkEnd(skipSpace(d.data, at+1) + 1)
	case !first && d.data[at] == '}':
		return nil, 0, d.checkEnd(at + 1)
	case !first && d.data[at] != ',':
		d.fail(at, "a comma or }")
		return nil, 0, d.syntaxErrorIn(previous)
	}
	name, value := d.skipKey(skipSpace(d.data, at+1))
	if value < 0 {
		return nil, 0, d.syntaxError()
	}
	if k, err = d.keys.find(d.data[start:value], name); err == nil && k != &d.keys.transient {
		previous.next[previous.replaced%uint8(len(previous.next))] = k
		previous.replaced++
	}
	return k, value, err
}

func (d *Decoder) checkEnd(at int) error {
	d.end = at
	if at = skipSpace(d.data, at); at == d.length || d.depth > 1 {
		return nil
	}
	d.fail(at, "nothing after the object")
	return d.syntaxError()
}

// syntaxErrorIn blames the recorded fault on a key's value.
func (d *Decoder) syntaxErrorIn(k *key) error {
	name := k.text[bytes.IndexByte(k.text, '"')+1 : bytes.LastIndexByte(k.text, '"')]
	return fmt.Errorf(`field "%.200s": %w`, name, d.syntaxError())
}

// find returns the key for a text, given the part between its quotes.
func (t *keyTable) find(text, name []byte) (*key, error) {
	if k := t.known[string(text)]; k != nil {
		return k, nil
	}
	f, exact, err := t.match(name)
	if err != nil {
		return nil, err
	}
	room := &t.matchedRoom
	if f == nil {
		room = &t.unmatchedRoom
	}
	if *room == 0 || len(text) > maxKeyText {
		t.transient.text, t.transient.field, t.transient.exact = text, f, exact
		return &t.transient, nil
	}
	*room--
	k := &key{text: bytes.Clone(text), field: f, exact: exact}
	for i, c := range text[:min(len(text), keyWordBytes)] {
		k.words[i/8] |= uint64(c) << (i % 8 * 8)
		k.masks[i/8] |= 0xff << (i % 8 * 8)
	}
	t.known[string(text)] = k
	return k, nil
}

func (t *keyTable) match(escaped []byte) (f *field, exact uint64, err error) {
	if t.name, err = unescape(t.name[:0], escaped); err != nil {
		return nil, 0, nil // It is not text, so no column is called that.
	}
	if f := t.byName[string(t.name)]; f != nil {
		return f, 1, nil
	}
	t.folded = fold(t.folded[:0], t.name)
	switch fields := t.byFolded[string(t.folded)]; len(fields) {
	case 0:
		return nil, 0, nil
	case 1:
		return fields[0], 0, nil
	default:
		return nil, 0, sqlerr.New(sqlerr.AmbiguousColumn,
			"field %q is ambiguous: it could be column %q or %q", t.name, fields[0].Name, fields[1].Name)
	}
}

// fold appends a name in lower case.
func fold(dst, name []byte) []byte {
	for len(name) > 0 {
		r, size := utf8.DecodeRune(name)
		dst, name = utf8.AppendRune(dst, unicode.ToLower(r)), name[size:]
	}
	return dst
}
