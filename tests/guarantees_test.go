package tests

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryGuaranteeLinksToItsTest(t *testing.T) {
	page, err := os.ReadFile("../docs/guarantees.md")
	if err != nil {
		t.Fatal(err)
	}
	links := regexp.MustCompile(`\[(Test\w+)\]\((.+?)\)`).FindAllStringSubmatch(string(page), -1)
	if len(links) == 0 {
		t.Fatal("the page names no test")
	}
	for _, link := range links {
		if source, err := os.ReadFile("../docs/" + link[2]); err != nil || !strings.Contains(string(source), "func "+link[1]+"(") {
			t.Errorf("%s is not in %s: %v", link[1], link[2], err)
		}
	}
}
