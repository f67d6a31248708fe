package workspace

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/writ-ledger/writ/internal/sqlfile"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/projector"
	projectionsqlite "github.com/writ-ledger/writ/projector/sqlite"
)

func (s *site) comparing(c *Config) {
	c.CompareStore = func(ctx context.Context, log ledger.Log, progress func(done, total int64)) (*projector.Comparison, error) {
		return projectionsqlite.Compare(ctx, must(s.shelf.Projection()), c.Name, log, progress)
	}
}

func (s *site) tamper(statement string) {
	db := must(sqlfile.Connect(must(s.shelf.Projection()), sqlfile.Checked))
	must(0, errors.Join(errOf(db.Exec(statement)), db.Close()))
}

func TestAProjectionThatIsBehindIsBroughtUpAndCompared(t *testing.T) {
	s := newSite(t)
	var last Progress
	p := s.start(s.comparing, func(c *Config) { c.Progress = func(now Progress) { last = now } })
	p.all(refunds(3)...)
	same(t, "the check", must(p.verifyProjection(p.ctx, owner)).Rows["decisions"], 3)
	same(t, "the progress", last, Progress{"comparing", p.size(), p.size()})
}

func TestACheckLeavesWhatAProjectorWouldClear(t *testing.T) {
	for name, tamper := range map[string]func(*site){
		"another log's watermark": func(s *site) {
			s.tamper(`UPDATE watermark SET head = json_set(head, '$.hash', lower(hex(zeroblob(32))))`)
		},
		"another version": func(s *site) { s.tamper(`UPDATE call_rows SET agent_id = 'eve'; PRAGMA user_version = 99`) },
		"junk":            func(s *site) { must(0, os.WriteFile(must(s.shelf.Projection()), make([]byte, 1<<14), 0o600)) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			p := s.start()
			p.all(refunds(1)...)
			p.listed()
			p.stop()
			tamper(s)

			p = s.start(s.comparing)
			p.all(refunds(1)...)
			for range 2 {
				same(t, "the differences", must(p.verifyProjection(p.ctx, owner)).Total, 1)
			}
			must(p.Project(p.ctx, owner, true))
			check := must(p.verifyProjection(p.ctx, owner))
			same(t, "after a rebuild", []int64{check.Total, check.Rows["decisions"]}, []int{0, 2})
		})
	}
}

func TestCallsThatGoOnRaiseNoAlarm(t *testing.T) {
	s := newSite(t)
	p := s.start(s.comparing)
	p.ratify(paceOf(5))
	var done atomic.Bool
	var calling sync.WaitGroup
	defer calling.Wait()
	defer done.Store(true)
	calling.Go(func() {
		for !done.Load() {
			p.all(refunds(2)...)
		}
	})
	for range 5 {
		size := p.size()
		if check := must(p.verifyProjection(p.ctx, owner)); check.Total != 0 || check.Events < size {
			t.Errorf("at %d events: %+v", size, check)
		}
	}
}
