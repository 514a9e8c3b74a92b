// Package session runs one client's statements. It is not part of weir's public API.
package session

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

// The one database, and the user of a client that names none.
const (
	Database    = catalog.DatabaseName
	DefaultUser = catalog.RootName
)

// Backend opens sessions on a database.
type Backend struct {
	DB        *database.DB
	admission *query.Admission
	sessions  atomic.Uint64
	// lastTemporary is below the number of any temporary schema of this process, and above any other's.
	lastTemporary uint64
	// abandoned holds, by their temporary schemas, the names of ended sessions for which no leader was at hand.
	abandoned sync.Map
	// place ends the names of its sessions, in a cluster.
	place string
	caches
}

// caches hold what spares prepared statements work, and can be made again from their texts.
type caches struct {
	trees   *cache[text, *parser.Statement]
	lookups *cache[lookupKey, *lookup]
}

// NewBackend returns the Backend of a database.
func NewBackend(db *database.DB) *Backend {
	b := &Backend{DB: db, admission: query.NewAdmission(db.Budget, db.Waits)}
	b.caches = caches{newCache[text, *parser.Statement](db.Budget), newCache[lookupKey, *lookup](db.Budget)}
	if c := db.Cluster(); c != nil {
		name, birth := c.Self()
		b.place, b.lastTemporary = " on "+name, uint64(birth)<<birthShift
	} else {
		b.lastTemporary = dropLeftovers(db)
	}
	return b
}

// Catalog returns that of the latest commit. A node that cannot find out which that is goes by
// its own, so that one can log in and see what is wrong. No statement reads data on those terms.
func (b *Backend) Catalog() *catalog.Catalog {
	if c := b.DB.Cluster(); c != nil {
		_ = c.Confirm(context.Background()) // it has a deadline of its own
	}
	return latest(b.DB)
}

// session belongs to one goroutine.
type session struct {
	db     *database.DB
	client pgwire.Client
	// caches are the Backend's. A stand-in has none, since it prepares nothing.
	caches
	// name is what weir.waits and weir.memory call the session.
	name string
	// role is the user, and user the name that it last had.
	role catalog.RoleID
	user string
	// temporary names the schema of its temporary tables, and hasTemporary is set once that may exist.
	temporary    string
	hasTemporary bool
	// abandoned is the Backend's.
	abandoned *sync.Map
	// values holds the settings by their names in lower case, and initial what
	// they were once the client had connected, to which RESET returns.
	values, initial map[string]string
	// scratch is the quota of the statement that runs.
	scratch *storage.Quota
	// bound is the catalog that it was bound against.
	bound     *catalog.Catalog
	applicant query.Applicant

	// block is nil outside BEGIN and COMMIT.
	block   *block
	cursors map[string]*cursor
	// declared counts the cursors that there have been.
	declared int
	// copying is set while a COPY waits for the client's data.
	copying bool
	// standsIn is set if it runs an errand for a session on another node.
	standsIn bool
	// contents is then that errand's.
	contents dataflow.Staged
}

// Connect implements pgwire.Backend.
func (b *Backend) Connect(user, name string, startup map[string]string, client pgwire.Client) (pgwire.Session, error) {
	// A client that is given no database sends the user's name in its place.
	if name != Database && name != "" && name != user {
		return nil, sqlerr.New(sqlerr.InvalidCatalogName, "database %q does not exist", name).WithHint("The database is called %q.", Database)
	}
	subject, err := b.Catalog().User(user)
	if err != nil {
		return nil, err
	}
	number := b.sessions.Add(1)
	s := &session{db: b.DB, client: client, caches: b.caches, name: fmt.Sprintf("session %d%s", number, b.place), role: subject.ID, user: subject.Name, values: map[string]string{}, cursors: map[string]*cursor{}}
	s.temporary, s.abandoned = fmt.Sprint(catalog.TemporaryPrefix, b.lastTemporary+number), &b.abandoned
	s.applicant = query.Applicant{Admission: b.admission, Name: s.name}
	for _, setting := range settings {
		s.assign(setting, setting.initial)
	}
	// Drivers send their host's preferences unasked, which is no reason to refuse them.
	for _, name := range slices.Sorted(maps.Keys(startup)) {
		if err := s.set(name, startup[name]); err != nil {
			client.Notice(sqlerr.Notice{Warning: true, Message: fmt.Sprintf("ignoring start-up parameter %q: %v", name, err)})
		}
	}
	s.followDefaults()
	s.initial = maps.Clone(s.values)
	return s, nil
}

// Parse implements pgwire.Session.
func (s *session) Parse(sql string) ([]pgwire.Statement, error) {
	parsed, err := parser.Parse(sql)
	if err != nil {
		return nil, err
	}
	statements := make([]pgwire.Statement, len(parsed))
	for i, p := range parsed {
		statements[i] = s.newStatement(text{sql: sql}, p)
	}
	return statements, nil
}

// Close implements pgwire.Session.
func (s *session) Close() {
	if s.block != nil {
		s.block.writes.Rollback()
		s.block.releaseSnapshot()
	}
	s.closeCursors(everyCursor)
	if s.hasTemporary {
		sweep(s.db, s.abandonTemporary)
	}
}

// StatementTimeout implements pgwire.Session.
func (s *session) StatementTimeout() time.Duration {
	return time.Duration(s.amount(statementTimeout, durations))
}

// Patience implements pgwire.Session.
func (s *session) Patience() time.Duration {
	if s.block == nil && !s.copying {
		return 0
	}
	return time.Duration(s.amount(idleTimeout, durations))
}

func (s *session) notice(n sqlerr.Notice) {
	if level := s.values[minMessages]; level != "error" && (n.Warning || level != "warning") {
		s.client.Notice(n)
	}
}

func (s *session) warn(message string) { s.notice(sqlerr.Notice{Warning: true, Message: message}) }

func (s *session) noticef(format string, args ...any) {
	s.notice(sqlerr.Notice{Message: fmt.Sprintf(format, args...)})
}
