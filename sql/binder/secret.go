package binder

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/parser/ddl"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

func (b *binder) secret(s *parser.Secret) stmt.Statement {
	where, with := position(s.Name.Position), option.Read("a secret", b.options(s.Options))
	if backend := cmp.Or(with.Text("backend"), "meta"); !strings.EqualFold(backend, "meta") {
		panic(b.fail(where, sqlerr.Unsupported("backend %.63q for a secret", backend).WithHint("With 'meta', the default, it is kept in the database, encrypted.")))
	}
	b.check(where, with.Err())
	if !s.Alter {
		r := &catalog.Relation{Schema: b.creationSchema(s.Name), Name: s.Name.Relation, Kind: catalog.Secret, Sealed: b.seal(where, s.Value)}
		r.SQL = "CREATE SECRET " + parser.Quote(r.Name) + " AS '" + option.Redacted + "'"
		b.qualify(r, nil)
		return &stmt.Create{Relation: r, IfNotExists: s.IfNotExists}
	}
	r, sealed := b.relationOfKind(s.Name, catalog.Secret, "ALTER"), b.seal(where, s.Value)
	return &stmt.Amend{Tag: "ALTER SECRET", Rewires: true, Relations: []*catalog.Relation{r}, Apply: func(c *catalog.Catalog) (*catalog.Catalog, error) {
		return c.Resealed(func(secret plan.RelationID, _ []byte) []byte {
			if secret != r.ID {
				return nil
			}
			return sealed
		}), nil
	}}
}

func (b *binder) seal(where place, value string) []byte {
	if value == option.Redacted {
		panic(b.fail(where, option.Invalid("%s stands for a credential that is not shown", option.Redacted).WithHint("Give the credential itself, or a SECRET.")))
	}
	if b.LocalKey {
		b.LocalKey = false // once is enough
		b.notify(sqlerr.Notice{
			Message: "the credential is encrypted under a key in the data directory, which backups leave out",
			Hint:    "After a restore it must be entered again, unless the server is given a --secret-key-file.",
		})
	}
	sealed, err := b.Seal(value)
	b.check(where, err)
	return sealed
}

// credentials returns the true values of the options that b.options redacts.
func (b *binder) credentials(options []parser.Option) (credentials map[string]catalog.Credential) {
	for _, o := range options {
		if !o.Confidential() {
			continue
		}
		where, c := position(o.Position), catalog.Credential{}
		if _, twice := credentials[o.Name]; twice {
			panic(b.fail(where, sqlerr.New(sqlerr.SyntaxError, `option "%s" is given more than once`, o.Name)))
		}
		switch {
		case o.Secret == nil:
			c.Sealed = b.seal(where, o.Value)
		case !option.TakesSecret(o.Name):
			panic(b.fail(where, sqlerr.Unsupported("a SECRET for option %q", o.Name).WithHint("Secrets are for passwords, user names, keys and certificates.")))
		case b.lookup(*o.Secret) == nil:
			panic(b.fail(position(o.Secret.Position), sqlerr.New(sqlerr.UndefinedObject, `secret "%s" does not exist`, o.Secret.Relation)))
		default:
			secret := b.relationOfKind(*o.Secret, catalog.Secret, "")
			c = catalog.Credential{Sealed: secret.Sealed, Secret: secret.ID}
		}
		if credentials == nil {
			credentials = map[string]catalog.Credential{}
		}
		credentials[o.Name] = c
	}
	return credentials
}

// conceal takes the credentials out of a new relation's SQL.
func (b *binder) conceal(r *catalog.Relation, c *parser.Create) {
	if r.Credentials = b.credentials(slices.Concat(c.Options, c.FormatOptions)); r.Credentials != nil {
		var err error
		r.SQL, err = ddl.Redacted(r.SQL)
		b.check(nil, err)
	}
}
