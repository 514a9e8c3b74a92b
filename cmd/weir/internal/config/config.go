// Package config fills a command's flags from the environment and from a TOML
// file. It is not part of weir's public API.
//
// A flag is the only declaration of a setting: --barrier-interval is also the
// variable WEIR_BARRIER_INTERVAL and the key barrier-interval, and all three go
// through the flag's own parser. A flag beats a variable, which beats the file.
package config

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weirdb/weir/sql/sqlerr"
)

// FileFlag is the flag that names the file.
const FileFlag = "config"

const (
	keyAnnotation = "config key"
	// maxFileBytes refuses at once a file that cannot be a list of settings.
	maxFileBytes = 1 << 20
)

// Rename gives a flag a key, and so a variable, other than its name. It keeps
// apart two commands' flags that are spelt alike and mean different things.
func Rename(flag *pflag.Flag, key string) {
	flag.Annotations = map[string][]string{keyAnnotation: {key}}
}

func key(flag *pflag.Flag) string {
	if renamed := flag.Annotations[keyAnnotation]; renamed != nil {
		return renamed[0]
	}
	return flag.Name
}

// Variable returns the name of a flag's environment variable.
func Variable(flag *pflag.Flag) string {
	return "WEIR_" + strings.ToUpper(strings.ReplaceAll(key(flag), "-", "_"))
}

// Apply sets the flags that the command line left out. One file serves all
// commands, so it may also hold the keys of the others. A flag's Changed goes on
// meaning that the command line set it.
func Apply(flags *pflag.FlagSet, others []*pflag.FlagSet, getenv func(string) string) error {
	var unset []*pflag.Flag
	for _, flag := range settings(flags) {
		switch value := getenv(Variable(flag)); {
		case flag.Changed:
		case value == "":
			unset = append(unset, flag)
		default:
			if err := flag.Value.Set(value); err != nil {
				return fmt.Errorf("invalid value %q for %s: %w", value, Variable(flag), err)
			}
		}
	}
	path := flags.Lookup(FileFlag).Value.String()
	if path == "" {
		return nil
	}
	var known []string
	for _, flag := range settings(append(slices.Clip(others), flags)...) {
		if flag.Name != FileFlag {
			known = append(known, key(flag))
		}
	}
	values, err := readFile(path, known)
	if err != nil {
		return fmt.Errorf("config file %s: %w", path, err)
	}
	for _, flag := range unset {
		if value, ok := values[key(flag)]; ok {
			if err := flag.Value.Set(value); err != nil {
				return fmt.Errorf("config file %s: invalid value %q for %s: %w", path, value, key(flag), err)
			}
		}
	}
	return nil
}

func settings(sets ...*pflag.FlagSet) (flags []*pflag.Flag) {
	for _, set := range sets {
		set.VisitAll(func(flag *pflag.Flag) {
			if flag.Name != "help" {
				flags = append(flags, flag)
			}
		})
	}
	return flags
}

// readFile returns each key's value as it would be written on the command line.
func readFile(path string, known []string) (map[string]string, error) {
	document, err := decodeFile(path)
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for _, written := range slices.Sorted(maps.Keys(document)) {
		name := strings.ToLower(strings.ReplaceAll(written, "_", "-"))
		if _, ok := document[written].(map[string]any); ok {
			return nil, fmt.Errorf("unknown section [%s]: every key goes at the top level", written)
		}
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown key %q%s", written, Suggest(name, known, ""))
		}
		if _, ok := values[name]; ok {
			return nil, fmt.Errorf("key %q is set twice, in different spellings", name)
		}
		switch value := document[written].(type) {
		case string:
			values[name] = value
		case int64, bool:
			values[name] = fmt.Sprint(value)
		case float64:
			values[name] = strconv.FormatFloat(value, 'f', -1, 64)
		default:
			return nil, fmt.Errorf("key %q takes one string or number", written)
		}
	}
	return values, nil
}

func decodeFile(path string) (document map[string]any, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the path
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("it is larger than %v", Size(maxFileBytes))
	}
	err = toml.Unmarshal(text, &document)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return nil, fmt.Errorf(`line %d: %s (the file is TOML, with lines such as memory = "1GiB")`, line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return document, err
}

// Suggest returns the end of a message about an unknown word: the nearest known
// one after the prefix, or nothing if none is near.
func Suggest(word string, known []string, prefix string) string {
	if nearest := sqlerr.Nearest(word, known); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", prefix+nearest)
	}
	return ""
}
