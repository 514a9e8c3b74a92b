package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/weirdb/weir/engine"
)

// passwordVariable holds root's password itself. It has no flag, which any user of the machine could read.
const passwordVariable = "WEIR_ROOT_PASSWORD"

// accessFlags say whom the server admits.
type accessFlags struct {
	engine.Access
	passwordFile string
}

func (f *accessFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.passwordFile, "root-password-file", "", "`file` of the password that root gets if it has none; or set $"+passwordVariable)
	flags.BoolVar(&f.ResetRootPassword, "reset-root-password", false, "give root that password even if it has another")
	flags.BoolVar(&f.Insecure, "insecure", false, "let other machines in though root has no password")
	flags.StringVar(&f.TLSCert, "tls-cert", "", "PEM `file` of the certificate for SQL and HTTP, with its chain")
	flags.StringVar(&f.TLSKey, "tls-key", "", "PEM `file` of its key")
	flags.StringArrayVar(&f.HTTPHosts, "http-host", nil, "`name` by which HTTP clients reach the server, besides localhost and addresses; may be repeated")
}

func (f *accessFlags) resolve() (engine.Access, error) {
	a := f.Access
	a.RootPassword, a.HTTPHosts = os.Getenv(passwordVariable), nil
	for _, list := range f.HTTPHosts {
		for _, host := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
			if strings.ContainsAny(host, ":/*") {
				return a, fmt.Errorf("--http-host takes a name without a scheme, a port or a wildcard, not %q", host)
			}
			a.HTTPHosts = append(a.HTTPHosts, host)
		}
	}
	if f.passwordFile == "" {
		return a, nil
	}
	if a.RootPassword != "" {
		return a, errors.New("give either --root-password-file or $" + passwordVariable + ", not both")
	}
	text, err := os.ReadFile(f.passwordFile)
	if err != nil {
		return a, fmt.Errorf("cannot read --root-password-file: %w", err)
	}
	a.RootPassword = strings.TrimRight(strings.TrimPrefix(string(text), "\ufeff"), "\r\n")
	if a.RootPassword == "" || strings.Contains(a.RootPassword, "\n") {
		return a, fmt.Errorf("%s must hold the password of root, as one line", f.passwordFile)
	}
	return a, nil
}

// explainExposure names the flags that would let the server use a listener that it refuses.
func explainExposure(err error) error {
	if errors.Is(err, engine.ErrExposed) {
		return fmt.Errorf("%w: give it one with --root-password-file or $%s, or add --insecure if this is meant", err, passwordVariable)
	}
	return err
}
