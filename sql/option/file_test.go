package option

import (
	"strings"
	"testing"
)

func TestNamesFile(t *testing.T) {
	for text, want := range map[string]bool{
		"connector= FS ":                                       true,
		"connector=kafka":                                      false,
		"schema.location=/etc/a.avsc":                          true,
		"schema.location=FILE:///a#-----BEGIN ":                true,
		"schema.location=https://example.com/a":                false,
		"properties.ssl.key.location=key.pem":                  true,
		"properties.ssl.ca.location=-----BEGIN X":              false,
		"schema.registry.ca_pem_path=/ca.pem":                  true,
		"ssl.root.cert=/ca.pem":                                true,
		"jdbc.url=jdbc:postgresql://h/d?user=u":                false,
		"jdbc.url=jdbc:postgresql://h/d?%73slrootcert=/ca.pem": true,
	} {
		if name, value, _ := strings.Cut(text, "="); NamesFile(name, value) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}
