package parser

import "github.com/weirdb/weir/sql/sqlerr"

// Backup is BACKUP TO.
type Backup struct{ To string }

// PauseBackups is PAUSE BACKUPS or RESUME BACKUPS.
type PauseBackups struct{ Resume bool }

func (*Backup) syntax()       {}
func (*PauseBackups) syntax() {}

// backup reads what follows BACKUP. Its error quotes nothing, for a URL may hold a secret.
func (p *parser) backup() Syntax {
	position := p.position()
	p.expect("to")
	b := &Backup{To: p.literal()}
	if p.err != nil || len(p.tokens) > 0 {
		p.err = nil
		p.fail(sqlerr.New(sqlerr.SyntaxError, "syntax error in BACKUP").WithHint("Write BACKUP TO 'file:///directory' or BACKUP TO 's3://bucket/prefix'.").At(position))
	}
	return b
}
