package option

import (
	"regexp"

	"github.com/weirdb/weir/sql/sqlerr"
)

// Redacted stands for a credential in all that is stored or shown. Its true value is put
// back just before a clause is read, if the server has the key to it.
const Redacted = "[REDACTED]"

var (
	credentialName = regexp.MustCompile(`(^|[._])(password|secret|token|key\.pem|user\.info|secret[._](access[._])?key)$`)
	// credentialURL matches an address with a password before its host or among its parameters.
	credentialURL = regexp.MustCompile(`(?i)://[^/@]*:[^/@]*@|://.*[?&;](ssl)?password=`)
	identityName  = regexp.MustCompile(`(^|[._])(user|username|access|access[._]key([._]id)?|pem|url)$|\.ssl\..*\.location$`)
)

// IsCredential reports whether an option's value must not be stored or shown as it is.
func IsCredential(name, value string) bool {
	return credentialName.MatchString(name) || credentialURL.MatchString(value)
}

// TakesSecret reports whether an option's value may be that of a SECRET. Whoever reads
// such an option asks for it as a Credential, and quotes it in no message.
func TakesSecret(name string) bool {
	return credentialName.MatchString(name) || identityName.MatchString(name)
}

// Credential is a value that does not print, and that may not be known. It is asked for
// when a connection is made, so that a database opens without its key.
type Credential struct {
	name  string
	value *string // which formats as an address
}

// Credential returns an option's value as it was written.
func (l *List) Credential(names ...string) Credential {
	c := Credential{name: names[0]}
	if value, given := l.Verbatim(names...); given {
		c.value = &value
	}
	return c
}

// Name returns that of the option.
func (c Credential) Name() string { return c.name }

// Given reports whether the clause has the option.
func (c Credential) Given() bool { return c.value != nil }

// Reveal returns the value, or "" if none was given.
func (c Credential) Reveal() (string, error) {
	switch {
	case c.value == nil:
		return "", nil
	case *c.value == Redacted:
		return "", sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "option %q is encrypted under a key that this server lacks: "+
			"start it with that --secret-key-file, or enter the value again with ALTER SECRET or ALTER ... CONNECTOR WITH", c.name)
	}
	return *c.value, nil
}
