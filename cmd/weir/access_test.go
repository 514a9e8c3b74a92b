package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/weirdb/weir/engine"
)

func TestRootPasswordFile(t *testing.T) {
	t.Setenv(passwordVariable, "")
	f := accessFlags{passwordFile: filepath.Join(t.TempDir(), "password")}
	for content, want := range map[string]string{"a b \n": "a b ", "\ufeffword\r\n": "word", "\n": "", "two\nlines\n": ""} {
		if err := os.WriteFile(f.passwordFile, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := f.resolve(); (err != nil) != (want == "") || err == nil && got.RootPassword != want {
			t.Errorf("%q: got %q, %v", content, got.RootPassword, err)
		}
	}
	t.Setenv(passwordVariable, "word")
	if _, err := f.resolve(); err == nil {
		t.Error("both the file and the variable were accepted")
	}
	if got, err := new(accessFlags).resolve(); got.RootPassword != "word" || err != nil {
		t.Errorf("from the variable: got %q, %v", got.RootPassword, err)
	}
}

func TestHTTPHosts(t *testing.T) {
	f := accessFlags{Access: engine.Access{HTTPHosts: []string{"a.example, b.example", "weir"}}}
	if got, err := f.resolve(); !slices.Equal(got.HTTPHosts, []string{"a.example", "b.example", "weir"}) || err != nil {
		t.Errorf("got %q, %v", got.HTTPHosts, err)
	}
	f.HTTPHosts = []string{"https://a.example"}
	if _, err := f.resolve(); err == nil {
		t.Error("a URL was accepted")
	}
}
