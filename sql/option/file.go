package option

import (
	"net/url"
	"regexp"
	"strings"
)

var (
	fileName = regexp.MustCompile(`(location|pem_path|root\.cert)$`)
	webURL   = regexp.MustCompile(`(?i)^\s*https?://`)
)

// NamesFile reports whether an option has the server read or write files of its own.
func NamesFile(name, value string) bool {
	switch {
	case name == "connector":
		return strings.ToLower(strings.TrimSpace(value)) == "fs"
	case name == "schema.location":
		return !webURL.MatchString(value)
	case strings.HasSuffix(name, "url"):
		_, query, _ := strings.Cut(value, "?")
		parameters, _ := url.ParseQuery(query) // which has all that could be read
		return parameters.Has("sslrootcert")
	}
	return fileName.MatchString(name) && !IsPEM(value)
}

// IsPEM reports whether the value of an option that takes a file's name is the file's contents instead.
func IsPEM(value string) bool { return strings.Contains(value, "-----BEGIN ") }
