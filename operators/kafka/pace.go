package kafka

import (
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

const (
	// unlimited is the rate of a source that has no limit.
	unlimited = math.MaxInt32
	// paceStep is how often a Source that is held to a rate looks for its next share. A
	// share covers at most paceBurst, so time that was not used is not made up for later.
	paceStep  = 20 * time.Millisecond
	paceBurst = 200 * time.Millisecond
)

// Pause is the change that makes a Source stand still until the next Resume.
type Pause struct{}

// Paused returns the error for waiting on a relation's connector, if that has been told
// to read nothing.
func Paused(r *catalog.Relation) error {
	err := sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%s is paused", r)
	if o, _ := readOptions(r.Connector.Options); o.rate == 0 {
		return err.WithHint("Its %s is 0.", optionRate)
	} else if r.Connector.Paused {
		return err.WithHint("To go on: %s RESUME", alterStatement(r))
	}
	return nil
}

// Limit describes the rate to which a relation's connector is held, or is empty.
func Limit(r *catalog.Relation) string {
	if o, _ := readOptions(r.Connector.Options); o.rate != unlimited {
		return fmt.Sprintf("its %s is %d", optionRate, o.rate)
	}
	return ""
}

// pace is a bucket of tokens, one for each record, that all of a source's actors on a node draw on.
type pace struct {
	mu     sync.Mutex
	tokens float64
	filled time.Time
}

// take empties the bucket, but for a fraction.
func (p *pace) take(rate float64, now time.Time) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now.After(p.filled) {
		p.tokens += now.Sub(p.filled).Seconds() * rate
		p.tokens, p.filled = min(p.tokens, max(paceBurst.Seconds()*rate, 1)), now
	}
	taken := int(p.tokens)
	p.tokens -= float64(taken)
	return taken
}

func (p *pace) giveBack(tokens int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tokens += float64(tokens)
}

// nodeShare returns the part of the topic's partitions, and so of its rate, that is this node's.
func (s *Source) nodeShare() float64 {
	var vnodes storage.Vnodes
	if s.shared.locked(func() { vnodes = s.shared.board.vnodes }); vnodes == storage.AllVnodes {
		return 1
	}
	own := 0
	for id := range int32(s.incarnation.Partitions) {
		if vnodes.Has(vnodeOf(id)) {
			own++
		}
	}
	return float64(own) / float64(max(s.incarnation.Partitions, 1))
}

// consumeAtPace is consume for as many records as the rate allows.
//
// What is fetched and waits for its turn takes room at the intake's gates. So a Source
// that others wait for gives it all up, and fetches it again.
func (s *Source) consumeAtPace(now time.Time) error {
	rate, shared := s.shared.options.rate, &s.shared.pace
	if s.quota = unlimited; rate == unlimited {
		return s.consume()
	}
	if !s.requests.due(s.resting, now) {
		return nil
	}
	s.quota = shared.take(float64(rate)*s.nodeShare(), now)
	err := s.consume()
	if shared.giveBack(s.quota); s.quota > 0 {
		return err
	}
	s.resting = now.Add(paceStep)
	answers, _ := s.shared.intake.Answers.Pressure()
	if workspaces, _ := s.shared.intake.Workspaces.Pressure(); answers || workspaces {
		s.discardFetched()
	}
	return err
}
