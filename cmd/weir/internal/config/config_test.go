package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
)

// apply returns a command's settings as text, or the error.
func apply(t *testing.T, file string, env map[string]string, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "weir.toml")
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	var (
		memory   Size
		interval Duration
		listen   = Address("default:1")
	)
	flags, other := pflag.NewFlagSet("", pflag.ContinueOnError), pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.Var(&memory, "memory", "")
	flags.Var(&interval, "barrier-interval", "")
	flags.Var(&listen, "listen", "")
	flags.String(FileFlag, "", "")
	other.String("listen", "", "")
	Rename(other.Lookup("listen"), "broker-listen")
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	err := Apply(flags, []*pflag.FlagSet{other}, func(name string) string {
		if name == "WEIR_CONFIG" {
			return path
		}
		return env[name]
	})
	if err != nil {
		return strings.ReplaceAll(err.Error(), path, "FILE")
	}
	return fmt.Sprintf("%v %v %v", memory, interval, listen)
}

const sample = "# Settings\nmemory = \"1GiB\"\nbarrier-interval = \"1s\"\nlisten = \"file:1\"\nbroker-listen = \"other:1\"\n"

func TestFlagBeatsVariableBeatsFile(t *testing.T) {
	env := map[string]string{"WEIR_MEMORY": "2GiB", "WEIR_BARRIER_INTERVAL": "2s"}
	if got, want := apply(t, sample, env, "--memory=3GiB"), "3GiB 2s file:1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := apply(t, "", nil), "0 0s default:1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for _, file := range []string{
		"\uFEFF" + sample,
		strings.ReplaceAll(sample, "\n", "\r\n"),
		strings.TrimSpace(sample),
		strings.ReplaceAll(sample, "barrier-interval", "Barrier_Interval"),
		strings.ReplaceAll(sample, `"1GiB"`, "1_073_741_824"),
		utf16,
	} {
		if got, want := apply(t, file, nil), "1GiB 1s file:1"; got != want {
			t.Errorf("%q: got %q, want %q", file, got, want)
		}
	}
}

func TestMistakesNameTheirCause(t *testing.T) {
	for file, want := range map[string]string{
		`memroy = "1G"`:                  `FILE: unknown key "memroy"; did you mean "memory"?`,
		`config = "other.toml"`:          `FILE: unknown key "config"`,
		"[serve]\nmemory = '1G'":         "FILE: unknown section [serve]",
		"\n\nmemory = 1GiB":              "FILE: line 3: ",
		"memory = 1\nmemory = 2":         "memory is already defined",
		"memory = 1\nMEMORY = 2":         `key "memory" is set twice`,
		`memory = ["1G"]`:                `key "memory" takes one string or number`,
		`barrier-interval = 100`:         `FILE: invalid value "100" for barrier-interval: expected a duration`,
		strings.Repeat("#", 1<<20) + "#": "FILE: it is larger than 1MiB",
	} {
		if got := apply(t, file, nil); !strings.Contains(got, want) {
			t.Errorf("%.40q: got %q, want %q in it", file, got, want)
		}
	}
	if got := apply(t, "", map[string]string{"WEIR_MEMORY": "lots"}); !strings.HasPrefix(got, `invalid value "lots" for WEIR_MEMORY`) {
		t.Errorf("got %q", got)
	}
	if got := apply(t, "", nil, "--config=missing.toml"); got != "config file missing.toml: no such file or directory" {
		t.Errorf("got %q", got)
	}
}

func TestSizes(t *testing.T) {
	const refused = -1
	for text, want := range map[string]Size{
		"256MiB": 256 << 20, "1.5G": 3 << 29, "512MB": 512e6, " 2 gib ": 2 << 30, "64Ki": 64 << 10, ".5t": 1 << 39, "0.1GB": 1e8,
		"4096": 4096, "010B": 10, "1\u00a0kB": 1000, "9223372036854775807": 1<<63 - 1,
		"": refused, "G": refused, "-1G": refused, "1,5G": refused, "1.5": refused, "1e3": refused, "1GiBs": refused, "9999999TiB": refused,
	} {
		got := Size(refused)
		if err := got.Set(text); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestOtherValues(t *testing.T) {
	for _, test := range []struct {
		value      pflag.Value
		text, want string // an empty want is a refusal
	}{
		{new(Duration), "100 ms", "100ms"}, {new(Duration), "1H30M", "1h30m0s"}, {new(Duration), "20", ""}, {new(Duration), "-1s", ""},
		{new(Count), "010", "10"}, {new(Count), "-1", ""}, {new(Count), "two", ""},
		{new(Address), "5432", "127.0.0.1:5432"}, {new(Address), ":5432", ":5432"}, {new(Address), "[::1]:1", "[::1]:1"},
		{new(Address), "localhost", ""}, {new(Address), "h:65536", ""}, {new(Address), "http://h:1", ""}, {new(Address), "", ""},
	} {
		if err := test.value.Set(test.text); (err != nil) != (test.want == "") || err == nil && test.value.String() != test.want {
			t.Errorf("%s %q: got %v, %v; want %q", test.value.Type(), test.text, test.value, err, test.want)
		}
	}
}

func TestMemory(t *testing.T) {
	for _, test := range []struct{ cgroup, machine, want uint64 }{{0, 1000, 500}, {100, 1000, 80}, {5000, 1000, 500}, {100, 0, 80}} {
		if got := share(test.cgroup, test.machine); uint64(got) != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
	if got, err := Memory(0, 1<<60); got != 1<<60 || err != nil {
		t.Errorf("a default below the least became %v, %v", got, err)
	}
	if got, err := Memory(256<<20, 256<<20); got != 256<<20 || err != nil {
		t.Errorf("exactly the least became %v, %v", got, err)
	}
	if _, err := Memory(256e6, 256<<20); err == nil || !strings.Contains(err.Error(), "at least 256MiB") {
		t.Errorf("256MB gave %v", err)
	}
}
