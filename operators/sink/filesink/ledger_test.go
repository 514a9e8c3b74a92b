package filesink

import (
	"context"
	"errors"
	"iter"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators/sink"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stepped calls a function before and after each request. An error fails the request,
// which in the second case has taken effect.
type stepped struct {
	place
	step func() error
}

func (s stepped) around(request func() error) error {
	if err := s.step(); err != nil {
		return err
	}
	return errors.Join(request(), s.step())
}

func (s stepped) read(ctx context.Context, key string) (content []byte, version string, err error) {
	err = s.around(func() (err error) { content, version, err = s.place.read(ctx, key); return err })
	return content, version, err
}

func (s stepped) replace(ctx context.Context, key, version string, content []byte) (next string, err error) {
	err = s.around(func() (err error) { next, err = s.place.replace(ctx, key, version, content); return err })
	return next, err
}

func (s stepped) list(ctx context.Context, folder string) (names []string, err error) {
	err = s.around(func() (err error) { names, err = s.place.list(ctx, folder); return err })
	return names, err
}

func (s stepped) move(ctx context.Context, from, to string) error {
	return s.around(func() error { return s.place.move(ctx, from, to) })
}

func (s stepped) remove(ctx context.Context, key string) error {
	return s.around(func() error { return s.place.remove(ctx, key) })
}

// deliver is the life of a writer, whose files each hold their own number.
func deliver(ctx context.Context, to place, files int) error {
	l := ledger{place: to, sink: "s"}
	p, err := l.fence(ctx)
	if p == nil {
		p = &sink.Progress{}
	}
	for ; files > 0 && err == nil; files-- {
		var f *os.File
		if f, err = to.create(l.staged(l.next())); err != nil {
			break
		}
		_, err = f.WriteString(strconv.FormatInt(p.Sent, 10))
		if err = errors.Join(err, to.stage(ctx, l.staged(l.next()), f), f.Close()); err == nil {
			p.Sent++
			err = l.commit(ctx, *p, true)
		}
	}
	return err
}

// checkRivals has three writers take turns at any step, and fail at any. Meanwhile a reader
// takes the files away, so that one which is published twice shows.
func checkRivals(t *testing.T, to place, turns int) {
	ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
	must(t, to.prepare(ctx, private+"s/"))
	var seen []string
	collect := func() {
		names, err := to.list(ctx, "")
		must(t, err)
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, ".parquet") }) {
			content, _, err := to.read(ctx, name)
			must(t, errors.Join(err, to.remove(ctx, name)))
			seen = append(seen, string(content))
		}
	}
	var writers [3]func() (struct{}, bool)
	var stops [3]func()
	for i := range writers {
		writers[i], stops[i] = iter.Pull(func(yield func(struct{}) bool) {
			for alive := true; alive; {
				_ = deliver(ctx, stepped{to, func() error { // it starts again, whatever the failure
					if alive = alive && yield(struct{}{}); !alive || random.IntN(40) == 0 {
						return errors.New("killed")
					}
					return nil
				}}, 3)
			}
		})
	}
	for turn := range turns {
		for writer, steps := writers[random.IntN(len(writers))], 1+random.IntN(24); steps > 0; steps-- {
			writer()
		}
		if turn%10 == 0 {
			collect()
		}
	}
	for _, stop := range stops {
		stop()
	}
	l := ledger{place: to, sink: "s"}
	p, err := l.fence(ctx)
	must(t, err)
	collect()
	left, err := to.list(ctx, l.folder())
	must(t, err)
	for _, name := range left {
		if must(t, to.remove(ctx, l.folder()+name)); strings.HasSuffix(name, stagedSuffix) {
			t.Errorf("%s was left behind", name)
		}
	}
	for i, content := range seen {
		if content != strconv.Itoa(i) {
			t.Fatalf("the files hold %v", seen)
		}
	}
	if int(p.Sent) != len(seen) || len(seen) < turns/5 {
		t.Errorf("%d files were committed and %d published, in %d turns", p.Sent, len(seen), turns)
	}
}

func TestRivalsThatFailAtAnyStepPublishEachFileOnce(t *testing.T) {
	checkRivals(t, &directory{root: t.TempDir()}, 100)
}
