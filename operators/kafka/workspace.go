package kafka

import (
	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/operators/kafka/internal/intake"
)

const (
	// leastRoom holds a batch of the size that Java's producer makes by default,
	// inflated fourfold.
	leastRoom = 64 << 10
	// roomGrowth keeps the work lost on batches that did not fit under a third.
	roomGrowth = 4
)

// workspace is a Source's leave to decode. Without it a Source has no buffers.
type workspace struct {
	claim *intake.Claim
	// room is the largest inflated batch that the claim covers.
	room int
	used bool // in this epoch
}

// enterWorkspace reports whether the Source may decode. If not, it is polled
// when it may.
func (s *Source) enterWorkspace() bool {
	w := &s.workspace
	if w.claim == nil {
		w.claim = s.shared.intake.Workspaces.Ask(intake.WorkspaceBytes(w.room), s.requests.signal)
	}
	w.used = true
	return w.claim.Granted()
}

// leaveWorkspace lets go of every buffer, and sets the room to ask for next.
// No chunk may be open, and no row waiting.
func (s *Source) leaveWorkspace(room int) {
	w := &s.workspace
	w.room = min(max(room, leastRoom), s.shared.intake.BatchBytes)
	if w.claim != nil {
		s.queue.records = client.Records{}
		s.emitter.release()
		w.claim.Release()
		w.claim = nil
		s.charge()
	}
}

// yieldWorkspace follows a chunk whose largest batch had the given size. It
// leaves the workspace if that is far too large, or is better used by another.
func (s *Source) yieldWorkspace(largest int) error {
	room := s.workspace.room
	if room > leastRoom && largest < room/(roomGrowth*roomGrowth) {
		room /= roomGrowth
	}
	contended, crowded := s.shared.intake.Workspaces.Pressure()
	if room == s.workspace.room && !contended && (!crowded || len(s.queue.chunks) > 0) {
		return nil
	}
	return s.moveWorkspace(room)
}

// moveWorkspace emits the rows that wait, and leaves the workspace.
func (s *Source) moveWorkspace(room int) error {
	err := s.emitter.emit()
	s.leaveWorkspace(room)
	return err
}

// charge tells the budget what the Source holds, apart from answers.
func (s *Source) charge() {
	held := s.heldBytes()
	s.shared.intake.Held.Add(int64(held - s.held))
	total := held
	if s.workspace.claim != nil {
		total += s.emitter.capacity() + s.queue.records.Capacity()
	}
	s.memory.Add(int64(total - s.charged))
	s.held, s.charged = held, total
}
