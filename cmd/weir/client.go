package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/weirdb/weir/cmd/weir/internal/config"
	"github.com/weirdb/weir/cmd/weir/internal/definition"
	"github.com/weirdb/weir/cmd/weir/internal/shell"
)

var sslModes = []string{"disable", "allow", "prefer", "require", "verify-ca", "verify-full"}

// clientFlags are those of every command that connects to a server. None holds a password,
// since other users can read a command line.
type clientFlags struct {
	shell.Target
	addr         config.Address
	passwordFile string
}

func addClientFlags(cmd *cobra.Command) *clientFlags {
	f, flags := &clientFlags{addr: defaultAddress}, cmd.Flags()
	flags.Var(&f.addr, "addr", "address of the server")
	flags.StringVarP(&f.User, "user", "U", shell.DefaultUser, "`name` to log in with")
	flags.StringVar(&f.passwordFile, "password-file", "", "`file` whose first line is the password; by default $PGPASSWORD, ~/.pgpass or a prompt")
	flags.StringVar(&f.SSLMode, "sslmode", "", "`mode` of TLS: "+strings.Join(sslModes, ", ")+"; by default prefer, or verify-full with --sslrootcert")
	flags.StringVar(&f.SSLRootCert, "sslrootcert", "", "PEM `file` of the authorities to trust, or system")
	flags.StringVar(&f.SSLCert, "sslcert", "", "PEM `file` of a certificate, for a proxy that asks for one")
	flags.StringVar(&f.SSLKey, "sslkey", "", "PEM `file` of that certificate's key")
	completeFlag(cmd, "sslmode", sslModes)
	return f
}

func (f *clientFlags) target(cmd *cobra.Command) (shell.Target, error) {
	t := f.Target
	t.Addr, t.SSLMode = string(f.addr), strings.ToLower(t.SSLMode)
	switch mode := slices.Index(sslModes, t.SSLMode); {
	case t.SSLMode != "" && mode < 0:
		return t, fmt.Errorf("--sslmode must be one of %s", strings.Join(sslModes, ", "))
	case t.SSLRootCert != "" && t.SSLMode == "":
		t.SSLMode = "verify-full"
	case t.SSLRootCert != "" && mode < slices.Index(sslModes, "require"):
		return t, fmt.Errorf("--sslmode %s verifies no certificate: leave it out, or leave out --sslrootcert", t.SSLMode)
	}
	if f.passwordFile != "" {
		text, err := definition.ReadText(f.passwordFile)
		if err != nil {
			return t, fmt.Errorf("--password-file: %w", err)
		}
		if t.Password = text[:strings.IndexAny(text+"\n", "\r\n")]; t.Password == "" {
			return t, fmt.Errorf("--password-file: the first line of %s is empty", f.passwordFile)
		}
	}
	if terminal(cmd.ErrOrStderr()) != nil {
		t.AskPassword = func() (string, error) { return ask(fmt.Sprintf("Password for %s: ", t.User), true) }
	}
	return t, nil
}

// terminal returns a stream as a file if it is a terminal, and otherwise nil.
func terminal(stream any) *os.File {
	if file, ok := stream.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return file
	}
	return nil
}

// ask reads a line from the terminal, whatever standard input is. In raw mode Ctrl-C is a
// key, so it cannot leave the terminal without its echo.
func ask(question string, hidden bool) (answer string, err error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	defer tty.Close()
	usual, err := term.MakeRaw(int(tty.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(tty.Fd()), usual) }()
	if line := term.NewTerminal(tty, question); hidden {
		answer, err = line.ReadPassword(question)
	} else {
		answer, err = line.ReadLine()
	}
	if errors.Is(err, io.EOF) {
		fmt.Fprint(tty, "\r\n")
		return "", errors.New("interrupted")
	}
	return answer, err
}
