package ordered

// Folder takes rows in order, one by one or as the summary of several. It must
// not use the tree meanwhile.
type Folder interface {
	AddRow(row []byte) error
	AddSummary(summary []byte) error
}

// Summarizer is the Folder that makes summaries.
type Summarizer interface {
	Folder
	// Take returns the summary of what has been added, valid until the next call,
	// and starts afresh.
	Take() []byte
}

// Fold gives f the rows in [from, to), in a number of steps that is logarithmic in
// theirs. The tree must have a Summarizer.
func (t *Tree) Fold(from, to int, f Folder) {
	if from < to {
		t.fold(t.top(), from, to, f)
	}
}

func (t *Tree) fold(p *page, from, to int, f Folder) {
	if p.leaf {
		for i := max(from, 0); i < min(to, len(p.items)); i++ {
			check(f.AddRow(p.items[i].Row))
		}
		return
	}
	for i := 0; i < len(p.items) && to > 0; i++ {
		l := p.items[i].link
		switch rows := l.counts[Every]; {
		case from >= rows:
		case from <= 0 && to >= rows:
			t.summarize(l)
			check(f.AddSummary(l.summary))
		default:
			t.fold(t.child(p, i), from, to, f)
		}
		from, to = from-l.counts[Every], to-l.counts[Every]
	}
}

// summarize brings the summary of a link up to date.
func (t *Tree) summarize(l *link) {
	s := t.options.Summarizer
	if s == nil || !l.stale {
		return
	}
	if p := l.child; !p.leaf {
		for i := range p.items {
			t.summarize(p.items[i].link)
		}
	}
	t.fold(l.child, 0, l.counts[Every], s)
	l.summary, l.stale = t.keep(s.Take()), false
}
