package pgwire

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

const (
	// preparedBytes estimates what a small statement holds besides its text.
	preparedBytes = 256
	// A large one holds so much for each parameter and each column, and its portal for each
	// value. The text is no measure of those: SELECT $65535 is short.
	paramBytes = int(unsafe.Sizeof(types.Type{}) + unsafe.Sizeof(uint32(0)))
	fieldBytes = int(unsafe.Sizeof(types.Field{}))
	valueBytes = int(unsafe.Sizeof(types.Value{}))
)

// prepared is a statement as it was described to the client.
type prepared struct {
	sql       string
	statement Statement // nil for the empty query
	params    []types.Type
	// oids are the parameters' types as the client knows them. Where it declared
	// one, that stands: varchar is text to us, but not to a driver.
	oids   []uint32
	fields []types.Field
	taken  int // from the connection's tab
}

func (c *conn) prepare(m *pgproto3.Parse) error {
	if err := c.makeRoom(m.Name); err != nil {
		return err
	}
	declared, err := declaredTypes(m.ParameterOIDs)
	if err != nil {
		return err
	}
	s := &prepared{sql: m.Query}
	inferred, err := c.analyze(s, declared)
	if err != nil {
		return err
	}
	if err := checkWidth(len(inferred), "parameters"); err != nil {
		return err
	}
	if err := checkWidth(len(s.fields), "columns"); err != nil {
		return err
	}
	for i := range max(len(declared), len(inferred)) {
		t, oid := types.Text, types.Text.OID()
		if i < len(declared) && declared[i] != types.Unknown {
			t, oid = declared[i], m.ParameterOIDs[i]
		} else if i < len(inferred) && inferred[i] != types.Unknown {
			t, oid = inferred[i], inferred[i].OID()
		}
		s.params, s.oids = append(s.params, t), append(s.oids, oid)
	}
	if err := c.keep(m.Name, s); err != nil {
		return err
	}
	if s.statement != nil {
		s.statement.Shed()
	}
	c.send(&pgproto3.ParseComplete{})
	return nil
}

// analyze gives s its statement and its fields, and returns the types of its parameters. That
// can take as long as to run it, and so is cancelled and timed in the same way.
func (c *conn) analyze(s *prepared, declared []types.Type) (inferred []types.Type, err error) {
	p := newPortal(c.ctx)
	defer p.cancel()
	defer c.interruptible(p.cancel)()
	err = c.step(p, func() error {
		statements, err := c.parse(s.sql)
		switch {
		case err != nil || len(statements) == 0:
			return err
		case len(statements) > 1:
			return sqlerr.New(sqlerr.SyntaxError, "cannot insert multiple commands into a prepared statement")
		}
		s.statement = statements[0]
		inferred, s.fields, err = s.statement.Describe(p.ctx, slices.Clone(declared))
		return cmp.Or(err, p.ctx.Err()) // or an Execute that has been sent already would run uncancelled
	})
	return inferred, err
}

// makeRoom checks that a statement can be prepared under a name.
func (c *conn) makeRoom(name string) error {
	switch {
	case name == "":
		c.dropStatement("")
	case c.statements[name] != nil:
		return sqlerr.New(sqlerr.DuplicatePreparedStatement, "prepared statement %q already exists", name)
	case len(c.statements) >= c.server.limits.statements:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "too many prepared statements: the limit is %d", c.server.limits.statements).
			WithHint("Release those that are no longer needed with DEALLOCATE.")
	}
	return nil
}

func (c *conn) keep(name string, s *prepared) error {
	s.taken = max(preparedBytes, paramBytes*len(s.params)+fieldBytes*len(s.fields)) + len(name) + len(s.sql)
	if err := c.tab.take(s.taken, "a prepared statement"); err != nil {
		return err
	}
	c.statements[name] = s
	return nil
}

// Prepare implements Client.
func (c *conn) Prepare(name, sql string, statement Statement, params []types.Type, fields []types.Field) error {
	if err := c.makeRoom(name); err != nil {
		return err
	}
	s := &prepared{sql: sql, statement: statement, params: params, fields: fields}
	for _, t := range params {
		s.oids = append(s.oids, t.OID())
	}
	return c.keep(name, s)
}

// Prepared implements Client.
func (c *conn) Prepared(name string) (Statement, []types.Type, error) {
	s, err := c.findStatement(name)
	if err != nil {
		return nil, nil, err
	}
	return s.statement, s.params, nil
}

func (c *conn) bind(m *pgproto3.Bind) error {
	s, err := c.findStatement(m.PreparedStatement)
	if err != nil {
		return err
	}
	switch name := m.DestinationPortal; {
	case name == "":
		c.dropPortal("")
	case c.portals[name] != nil:
		return sqlerr.New(sqlerr.DuplicateCursor, "portal %q already exists", name)
	case len(c.portals) >= c.server.limits.portals:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "too many open portals: the limit is %d", c.server.limits.portals)
	}
	if len(m.Parameters) != len(s.params) {
		return violation("bind message supplies %d parameters, but prepared statement %q requires %d",
			len(m.Parameters), m.PreparedStatement, len(s.params))
	}
	params, err := decodeParams(s.params, m.ParameterFormatCodes, m.Parameters, c.session.Zone())
	if err != nil {
		return err
	}
	var binary []bool
	if s.fields != nil {
		if binary, err = binaryFormats(m.ResultFormatCodes, len(s.fields), "columns"); err != nil {
			return err
		}
	}
	size := len(m.DestinationPortal)
	for _, param := range params {
		size += valueBytes + len(param.Raw)
	}
	if m.DestinationPortal != "" {
		size += s.taken // each of many portals can keep another statement after that is closed
	}
	if err := c.tab.take(size, "a portal"); err != nil {
		return err
	}
	p := newPortal(c.ctx)
	c.bound++
	p.number, p.prepared, p.params, p.binary, p.taken = c.bound, s, params, binary, size
	c.portals[m.DestinationPortal] = p
	c.send(&pgproto3.BindComplete{})
	return nil
}

func (c *conn) describe(m *pgproto3.Describe) error {
	switch m.ObjectType {
	case 'S':
		s, err := c.findStatement(m.Name)
		if err != nil {
			return err
		}
		c.send(&pgproto3.ParameterDescription{ParameterOIDs: s.oids})
		c.send(rowDescription(s.fields, make([]bool, len(s.fields))))
	case 'P':
		if fields := c.session.Cursor(m.Name); fields != nil && c.portals[m.Name] == nil {
			c.send(rowDescription(fields, make([]bool, len(fields))))
			return nil
		}
		p, err := c.findPortal(m.Name)
		if err != nil {
			return err
		}
		c.send(rowDescription(p.prepared.fields, p.binary))
	default:
		return violation("invalid DESCRIBE message subtype %d", m.ObjectType)
	}
	return nil
}

func (c *conn) execute(m *pgproto3.Execute) error {
	p, err := c.findPortal(m.Portal)
	if err != nil {
		return err
	}
	c.sql = p.prepared.sql
	switch {
	case p.prepared.statement == nil:
		c.send(&pgproto3.EmptyQueryResponse{})
		return nil
	case p.done && p.fields == nil:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "portal %q cannot be run", m.Portal)
	case p.done:
		c.send(commandComplete(p.tag, 0))
		return nil
	case p.result != nil && c.session.Status() == Failed:
		return ErrFailed
	}
	defer c.interruptible(p.cancel)()
	err = c.step(p, func() error {
		if p.result == nil {
			if err := p.start(p.prepared.statement); err != nil {
				return err
			}
			if !slices.Equal(p.fields, p.prepared.fields) {
				return ErrResultChanged
			}
		}
		return c.fetch(p, int64(int32(m.MaxRows)))
	})
	if err != nil {
		c.dropPortal(m.Portal)
	}
	return err
}

// closeObject closes a statement or a portal. It is no error if there is none.
func (c *conn) closeObject(m *pgproto3.Close) error {
	switch m.ObjectType {
	case 'S':
		c.dropStatement(m.Name)
	case 'P':
		c.dropPortal(m.Name)
	default:
		return violation("invalid CLOSE message subtype %d", m.ObjectType)
	}
	c.send(&pgproto3.CloseComplete{})
	return nil
}

// ProcessID implements Client.
func (c *conn) ProcessID() uint32 { return c.id }

// Deallocate implements Client. Portals keep the statements that they were bound to.
func (c *conn) Deallocate(name string) error {
	if name == "" {
		for name := range c.statements {
			c.dropStatement(name)
		}
		return nil
	}
	_, err := c.findStatement(name)
	c.dropStatement(name)
	return err
}

func (c *conn) dropStatement(name string) {
	if s := c.statements[name]; s != nil {
		delete(c.statements, name)
		c.tab.give(s.taken)
	}
}

func (c *conn) findStatement(name string) (*prepared, error) {
	if s := c.statements[name]; s != nil {
		return s, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidSQLStatementName, "prepared statement %q does not exist", name)
}

func (c *conn) findPortal(name string) (*portal, error) {
	if p := c.portals[name]; p != nil {
		return p, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidCursorName, "portal %q does not exist", name).
		WithHint("A portal lasts until its transaction ends, and outside one until the next Sync.")
}

func (c *conn) dropPortal(name string) {
	if p := c.portals[name]; p != nil {
		delete(c.portals, name)
		c.closePortal(p)
	}
}

// endPortals closes the portals unless a transaction keeps them.
func (c *conn) endPortals() {
	if c.session.Status() == Idle {
		c.ClosePortals(0)
	}
}

// Portals implements Client.
func (c *conn) Portals() int { return c.bound }

// ClosePortals implements Client.
func (c *conn) ClosePortals(n int) {
	for name, p := range c.portals {
		if p.number > n {
			c.dropPortal(name)
		}
	}
}
