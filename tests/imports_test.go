package tests

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/weirdb/weir/"

// layers is the table of docs/architecture.md. A package belongs to the longest entry that
// begins its path, and imports only from that entry and from later ones.
var layers = slices.Concat(
	[]string{"tests", "examples", "cmd/weir-bench", "cmd/weir", "engine"},
	within("engine/internal/", "console session pgwire access cluster system metrics diagnosis pgcatalog database query dataflow"+
		" couriers connectors dormant backup keyring metadata watchdog telemetry"),
	[]string{"operators", "storage", "barrier", "sql/binder", "sql/parser", "sql"},
)

func within(dir, names string) []string {
	return strings.Fields(dir + strings.ReplaceAll(names, " ", " "+dir))
}

func layerOf(t *testing.T, path string) int {
	for dir := strings.Split(path, "/"); len(dir) > 0; dir = dir[:len(dir)-1] {
		if i := slices.Index(layers, strings.Join(dir, "/")); i >= 0 && (layers[i] != "engine" || path == "engine") {
			return i
		}
	}
	t.Fatalf("%s is in no layer", path)
	return 0
}

func TestImportsRunOneWay(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		importer := strings.TrimPrefix(paths[0], module)
		layer := layerOf(t, importer)
		for _, path := range paths[1:] {
			if imported, ours := strings.CutPrefix(path, module); ours && layerOf(t, imported) < layer {
				t.Errorf("%s imports %s, which lies above it", importer, imported)
			}
		}
	}
}
