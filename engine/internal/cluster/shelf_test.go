package cluster

import (
	"testing"
	"testing/synctest"

	"github.com/weirdb/weir/storage"
)

func TestAReadWaitsForAnEpochOnlyWhileItCanCome(t *testing.T) {
	asked := position{Term: 7, Step: 3}
	for name, end := range map[string]func(*Node){
		"it comes":      func(n *Node) { n.shelf.put(asked, nil) },
		"its term ends": func(n *Node) { close(n.worker.load().over) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n, w := &Node{shelf: shelf{parts: map[position]*storage.Snapshot{}}}, &worker{assignment: assignment{Term: asked.Term}, over: make(chan struct{})}
				n.worker.set(w)
				n.shelf.put(position{asked.Term, asked.Step - 1}, nil)
				returned := make(chan struct{}, 1)
				go func() {
					n.awaitPart(t.Context(), asked)
					returned <- struct{}{}
				}()
				if synctest.Wait(); len(returned) > 0 {
					t.Fatal("the read has not waited")
				}
				end(n)
				if synctest.Wait(); len(returned) == 0 {
					t.Fatal("the read still waits")
				}
			})
		})
	}
}
