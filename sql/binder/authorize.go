package binder

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/parser"
)

// This file says what each statement needs of its user. A statement is bound each time that it
// runs, so no right is remembered. What it needs as a whole is checked before it is bound, since
// binding can read a schema's file. What it reads, writes and calls is checked as each name is
// resolved, and not in the plan, from which the planner may have removed it.

// statement binds one that the user may run. A kind that has no rule is left to superusers.
func (b *binder) statement(s *parser.Statement) stmt.Statement {
	b.source = s
	user := b.subject()
	ruled := user.Superuser || b.authorize(s.Syntax)
	bound := b.dispatch(s)
	if !ruled {
		b.needSuperuser(nil, "run this statement")
	}
	b.claim(user, bound)
	return bound
}

// authorize refuses what a user who is no superuser may not run. It reports whether it has a rule.
func (b *binder) authorize(syntax parser.Syntax) bool {
	switch s := syntax.(type) {
	case *parser.Standard:
		return b.authorizeStandard(s.Node)
	case *parser.Create:
		b.authorizeCreate(s)
	case *parser.CreateIndex:
		b.needPlace(b.needOwner(s.Table))
	case *parser.Drop:
		for _, name := range s.Names {
			if r := b.lookup(name); r != nil && (r.Kind == catalog.Secret || !b.subject().ActsAs(b.rights().SchemaObject(r.Schema).Owner)) {
				b.needOwner(name)
			}
		}
	case *parser.Rename:
		b.needPlace(b.needOwner(s.Name))
		if s.Swap {
			b.needPlace(b.needOwner(s.To))
		} else if s.To.Schema != "" {
			b.needCreate(s.To)
		}
	case *parser.Reconnect:
		b.authorizeReconnect(s)
	case *parser.AlterColumns:
		b.needOwner(s.Name)
	case *parser.AlterSink:
		b.needOwner(s.Name)
	case *parser.Cancel:
		b.needOwner(s.Name)
	case *parser.Refresh:
		b.needOwner(s.Name)
	case *parser.Reindex:
		b.needOwner(s.Name)
	case *parser.Resume:
		b.needOwner(s.Name)
	case *parser.Steer:
		b.needOwner(s.Name)
	case *parser.Tune:
		b.needOwner(s.Name)
	case *parser.Comment:
		if s.Kind == "" && s.Column == "" {
			b.needSchemaOwner(s.Name.Schema)
		} else {
			b.needOwner(s.Name)
		}
	case *parser.CreateSchema:
		b.need(nil, b.rights().DatabaseObject(), catalog.Create)
	case *parser.RenameSchema:
		b.needSchemaOwner(s.From)
		b.need(nil, b.rights().DatabaseObject(), catalog.Create)
	case *parser.DropSchemas:
		for _, name := range s.Names {
			b.needSchemaOwner(name)
		}
		if slices.ContainsFunc(b.Catalog.In(s.Names...), func(r *catalog.Relation) bool { return r.Kind == catalog.Secret }) {
			b.needSuperuser(nil, "drop a schema that holds a secret")
		}
	case *parser.Subscribe:
		if r := b.relation(s.Name); r.Kind == catalog.Subscription {
			b.check(position(s.Name.Position), b.subject().CheckFollow(r))
		} else {
			b.needOn(position(s.Name.Position), r, catalog.Select)
		}
	case *parser.ExplainRelation:
		b.needOn(position(s.Name.Position), b.relation(s.Name), catalog.Select)
	case *parser.Secret:
		b.needSuperuser(nil, "change a secret")
	case *parser.ShowRelations:
		if s.Kind == catalog.Secret {
			b.needSuperuser(nil, "list the secrets")
		}
	case *parser.Backup, *parser.PauseBackups:
		b.needSuperuser(nil, "control backups")
	case *parser.Drain:
		b.needSuperuser(nil, "drain or resume a node")
	case *parser.Pause:
		b.needSuperuser(nil, "pause or resume the database")
	case *parser.Role, *parser.DropRoles, *parser.Membership, *parser.Grant, *parser.DefaultPrivileges, *parser.AlterOwner, *parser.Disown:
		// Package grants asks in the catalog that they change.
	case *parser.Explain, *parser.FetchWith:
		// They need what their statement or their cursor does.
	case *parser.Flush, *parser.Wait, *parser.ShowColumns, *parser.ShowCreate, *parser.ShowFunctions, *parser.ShowIndexes, *parser.ShowJobs, *parser.ShowSchemas:
		// As in PostgreSQL, definitions are no secret.
	default:
		return false
	}
	return true
}

func (b *binder) authorizeStandard(node *pg.Node) bool {
	switch n := node.Node.(type) {
	case *pg.Node_CreateFunctionStmt:
		b.needCreate(b.functionName(n.CreateFunctionStmt.Funcname))
	case *pg.Node_DropStmt:
		return n.DropStmt.RemoveType == pg.ObjectType_OBJECT_FUNCTION // see claim
	case *pg.Node_CommentStmt:
		return n.CommentStmt.Objtype == pg.ObjectType_OBJECT_FUNCTION && b.needFunctionOwner(n.CommentStmt.Object)
	case *pg.Node_AlterObjectSchemaStmt:
		s := n.AlterObjectSchemaStmt
		b.needCreate(parser.Name{Schema: s.Newschema})
		return s.ObjectType == pg.ObjectType_OBJECT_FUNCTION && b.needFunctionOwner(s.Object)
	case *pg.Node_SelectStmt, *pg.Node_InsertStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt, *pg.Node_TruncateStmt, *pg.Node_CopyStmt,
		*pg.Node_DeclareCursorStmt, *pg.Node_PrepareStmt, *pg.Node_ExecuteStmt:
		// They need rights on what they name.
	case *pg.Node_VariableSetStmt, *pg.Node_VariableShowStmt, *pg.Node_TransactionStmt, *pg.Node_FetchStmt, *pg.Node_ClosePortalStmt,
		*pg.Node_DeallocateStmt, *pg.Node_DiscardStmt, *pg.Node_VacuumStmt, *pg.Node_CheckPointStmt:
		// They change nothing but the session.
	default:
		return false
	}
	return true
}

func (b *binder) authorizeCreate(c *parser.Create) {
	switch where := position(c.Name.Position); {
	case c.Alter:
		b.needOwner(c.Name)
	case c.Temporary || catalog.IsTemporary(b.ownSchema(where, c.Name.Schema)):
		b.need(where, b.rights().DatabaseObject(), catalog.Temporary)
	default:
		if name := b.needCreate(c.Name); c.Replace {
			b.needOwner(name)
		}
	}
	b.authorizeOptions(slices.Concat(c.Options, c.FormatOptions))
	if c.Into == nil {
		return
	}
	table, writes := b.relation(*c.Into), catalog.Insert|catalog.Update|catalog.Delete
	if table.AppendOnly || slices.ContainsFunc(c.Options, func(o parser.Option) bool {
		return o.Name == catalog.OptionType && strings.EqualFold(o.Value, "append-only")
	}) {
		writes = catalog.Insert
	}
	b.needOn(position(c.Into.Position), table, writes)
}

func (b *binder) authorizeOptions(options []parser.Option) {
	for _, o := range options {
		if o.Secret != nil {
			b.needSuperuser(position(o.Position), "use a secret")
		} else if option.NamesFile(o.Name, o.Value) {
			b.needSuperuser(position(o.Position), "use the server's files")
		}
	}
}

// authorizeReconnect keeps an owner from sending a secret, or the use of a key file, to another address.
func (b *binder) authorizeReconnect(s *parser.Reconnect) {
	r := b.needOwner(s.Name)
	if b.authorizeOptions(s.Options); r == nil {
		return
	}
	with, encoding := r.Options()
	for _, options := range []map[string]string{with, encoding} {
		for name, value := range options {
			if r.Credentials[name].Secret != 0 || option.NamesFile(name, value) {
				b.needSuperuser(position(s.Name.Position), "change a connector that uses a secret or the server's files")
			}
		}
	}
}

// claim makes the user the owner of what a statement creates. It also checks the owners of the
// functions that one drops or replaces, which only binding finds.
func (b *binder) claim(user catalog.Subject, bound stmt.Statement) {
	own := func(c *stmt.Create) {
		if c != nil && c.Relation.Kind != catalog.Index {
			c.Relation.Rights = b.rights().NewRights(user.ID, c.Relation.Schema, c.Relation.Kind)
		}
	}
	switch s := bound.(type) {
	case *stmt.Create:
		own(s)
	case *stmt.CreateFilled:
		own(&s.Create)
	case *stmt.Subscribe:
		own(s.Create)
	case *stmt.CreateFunction:
		if old := b.rights().Functions()[s.Function.Signature()]; old != nil && s.Replace {
			b.check(nil, user.CheckOwner(b.rights().FunctionObject(old)))
		} else if !user.Superuser {
			s.Replace = false // one that appears meanwhile may be another's
		}
	case *stmt.DropFunctions:
		for _, f := range s.Functions {
			b.check(nil, user.CheckOwner(b.rights().FunctionObject(f)))
		}
	}
}

// rights returns the catalog that says who may do what.
func (b *binder) rights() *catalog.Catalog { return cmp.Or(b.Latest, b.Catalog) }

func (b *binder) subject() catalog.Subject {
	return b.rights().SubjectNamed(cmp.Or(b.User, defaultUser))
}

func (b *binder) need(where place, o catalog.Object, p catalog.Privileges) {
	b.check(where, b.subject().Check(o, p))
}

// needOn asks for privileges on a relation: of the user, or within a plain view of its owner.
func (b *binder) needOn(where place, r *catalog.Relation, p catalog.Privileges) {
	asked := b.subject()
	if b.expanding != nil {
		asked = b.rights().Subject(b.rights().RelationObject(b.expanding.view).Owner)
	}
	b.check(where, asked.Check(b.rights().RelationObject(r), p))
}

// needReadTarget asks for SELECT if a write has named a column of its table, whose values it could then find out.
func (b *binder) needReadTarget(table *catalog.Relation) {
	for _, in := range b.targets {
		if slices.ContainsFunc(in.Columns, func(c catalog.InputColumn) bool { return c.Read }) {
			b.needOn(nil, table, catalog.Select)
		}
	}
}

// needExecute passes a function within a plain view, which has a copy that was checked when it was created.
func (b *binder) needExecute(where place, f *catalog.Function) {
	if b.expanding == nil {
		b.needSchema(where, f.Schema, catalog.Usage)
		b.need(where, b.rights().FunctionObject(f), catalog.Execute)
	}
}

// needSchema passes a temporary schema, since no other session can name what is in it.
func (b *binder) needSchema(where place, name string, p catalog.Privileges) {
	if b.schemaExists(name) && !catalog.IsTemporary(name) {
		b.need(where, b.rights().SchemaObject(name), p)
	}
}

// needCreate asks for the right to create something, and returns its name with the schema that it goes in.
func (b *binder) needCreate(name parser.Name) parser.Name {
	name.Schema = b.creationSchema(name)
	b.needSchema(position(name.Position), name.Schema, catalog.Create)
	return name
}

// needPlace asks for the right to take a new name beside a relation, unless that is nil.
func (b *binder) needPlace(r *catalog.Relation) {
	if r != nil {
		b.needSchema(nil, r.Schema, catalog.Create)
	}
}

// needOwner returns the relation, or nil if there is none, which is for the statement to report.
func (b *binder) needOwner(name parser.Name) *catalog.Relation {
	r := b.lookup(name)
	if r != nil {
		b.check(position(name.Position), b.subject().CheckOwner(b.rights().RelationObject(r)))
	}
	return r
}

func (b *binder) needSchemaOwner(name string) {
	if b.schemaExists(name) {
		b.check(nil, b.subject().CheckOwner(b.rights().SchemaObject(name)))
	}
}

// needFunctionOwner returns true, unless it fails.
func (b *binder) needFunctionOwner(name *pg.Node) bool {
	b.check(nil, b.subject().CheckOwner(b.rights().FunctionObject(b.namedFunction(name.GetObjectWithArgs(), false))))
	return true
}

func (b *binder) needSuperuser(where place, action string) {
	b.check(where, b.subject().CheckSuperuser(action))
}
