package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/tests/weirtest"
)

// docPage is a Markdown file. CONTRIBUTING.md says how to write its examples.
type docPage struct {
	path string // from the root of the repository
	// prose has the page's lines, with those of its blocks blank.
	prose  []string
	blocks []docBlock
}

// docBlock is what stands in a fence, or in an HTML comment.
type docBlock struct {
	kind string // the word after the opening mark
	line int    // of the text's first line, from 1
	text string
}

func (b docBlock) runs() bool { return b.kind == "sql" || b.kind == "setup" || b.kind == "plan" }

// inertBlocks are the kinds that are only read. Any other fails, so that a slip in a fence hides no example.
var inertBlocks = []string{"text", "sh", "go", "toml", "json"}

var blockOpening = regexp.MustCompile("^\\s*(```|~~~|<!--)\\s*(.*)")

func readDocPage(t *testing.T, path string) docPage {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", path))
	must(t, err)
	p := docPage{path: path, prose: strings.Split(string(text), "\n")}
	for i := 0; i < len(p.prose); i++ {
		opening := blockOpening.FindStringSubmatch(p.prose[i])
		if opening == nil {
			continue
		}
		closing := strings.Replace(opening[1], "<!--", "-->", 1)
		length := slices.IndexFunc(p.prose[i+1:], func(line string) bool { return strings.TrimSpace(line) == closing })
		if length < 0 {
			t.Errorf("%s:%d: no line of %s ends the block", path, i+1, closing)
			break
		}
		p.blocks = append(p.blocks, docBlock{kind: opening[2], line: i + 2, text: strings.Join(p.prose[i+1:][:length], "\n")})
		clear(p.prose[i:][:length+2])
	}
	return p
}

// readManual returns the README and the pages of docs/.
func readManual(t *testing.T) []docPage {
	t.Helper()
	paths, err := filepath.Glob("../docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("docs/ has no pages: %v", err)
	}
	pages := []docPage{readDocPage(t, "README.md")}
	for _, path := range paths {
		pages = append(pages, readDocPage(t, strings.TrimPrefix(path, "../")))
	}
	return pages
}

func TestDocsExamplesRun(t *testing.T) {
	t.Parallel()
	for _, p := range readManual(t) {
		for _, b := range p.blocks {
			if !b.runs() && !slices.Contains(inertBlocks, b.kind) {
				t.Errorf("%s:%d: a block of kind %q: write sql, setup, plan or one of %v", p.path, b.line-1, b.kind, inertBlocks)
			}
		}
		if slices.ContainsFunc(p.blocks, docBlock.runs) {
			t.Run(p.path, p.runExamples)
		}
	}
}

// runExamples goes on after a failure, so that one run reports them all.
func (p docPage) runExamples(t *testing.T) {
	t.Parallel()
	outside, db := newStandIns(t), weirtest.Start(t)
	defer db.Stop(syscall.SIGTERM) // before the stand-ins go, which it would complain of
	var rows []string
	for _, b := range p.blocks {
		switch b.kind {
		case "plan":
			if got := strings.Join(rows, "\n"); got != b.text {
				t.Errorf("%s:%d: the plan is\n%s", p.path, b.line, got)
			}
		case "sql", "setup":
			statements, err := parser.Parse(b.text)
			if len(statements) == 0 {
				t.Errorf("%s:%d: the block gives no statement: %v", p.path, b.line, err)
			}
			for _, s := range statements {
				if rows, err = outside.run(db.Conn, s.Text); err != nil {
					t.Errorf("%s:%d: %v", p.path, b.line+strings.Count(b.text[:s.Position], "\n"), err)
				}
			}
		}
	}
}

var (
	docLink    = regexp.MustCompile(`\]\(([^)]*)\)`)
	docCode    = regexp.MustCompile("`[^`]*`")
	docHeading = regexp.MustCompile(`^#+ +(.*)`)
	// notInAnchor is what GitHub leaves out of a heading to make its anchor.
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func (p docPage) anchors() (all []string) {
	seen := map[string]int{}
	for _, line := range p.prose {
		heading := docHeading.FindStringSubmatch(line)
		if heading == nil {
			continue
		}
		anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-")
		if seen[anchor]++; seen[anchor] > 1 {
			anchor = fmt.Sprint(anchor, "-", seen[anchor]-1)
		}
		all = append(all, anchor)
	}
	return all
}

func TestDocsLinksResolve(t *testing.T) {
	const index = "docs/README.md"
	pages, indexed := readManual(t), []string{"README.md", index}
	for _, p := range append(slices.Clip(pages), readDocPage(t, "CONTRIBUTING.md")) {
		for i, line := range p.prose {
			for _, link := range docLink.FindAllStringSubmatch(docCode.ReplaceAllString(line, ""), -1) {
				if strings.Contains(link[1], "://") {
					continue
				}
				file, anchor, anchored := strings.Cut(link[1], "#")
				path := p.path
				if file != "" {
					path = filepath.Join(filepath.Dir(p.path), file)
				}
				if _, err := os.Stat(filepath.Join("..", path)); err != nil {
					t.Errorf("%s:%d: there is no %s", p.path, i+1, path)
				} else if anchored && !slices.Contains(readDocPage(t, path).anchors(), anchor) {
					t.Errorf("%s:%d: %s has no heading #%s", p.path, i+1, path, anchor)
				}
				if p.path == index {
					indexed = append(indexed, path)
				}
			}
		}
	}
	for _, p := range pages {
		if !slices.Contains(indexed, p.path) {
			t.Errorf("%s leaves out %s", index, p.path)
		}
	}
}
