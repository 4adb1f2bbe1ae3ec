//go:build unix

package txn

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skmcp/skmcp/model"
)

func TestOneWriterAtATime(t *testing.T) {
	p := newProject(t)
	same(t, "interrupted, or state made", Interrupted(p.state()) || exists(p.state()), false)
	first, err := open(t.Context(), p.state(), func() { t.Error("waited for nobody") }, disk{fault: func() error {
		same(t, "interrupted while it runs", Interrupted(p.state()), false)
		return nil
	}})
	must(t, err)
	must(t, first.Commit(t.Context(), "apply", p.edits()))
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := Open(ctx, p.state(), cancel); !errors.Is(err, context.Canceled) {
		t.Fatalf("a second writer got %v", err)
	}
	second, err := Open(t.Context(), p.state(), func() { must(t, first.Close()) })
	must(t, err)
	must(t, second.Close())
}

func (p project) appendUnderLock(w *Writer) error {
	ctx, file := context.Background(), p.file("config")
	release, err := w.Hold(ctx, file+".lock")
	if err != nil {
		return err
	}
	defer release()
	content, err := os.ReadFile(file)
	return errors.Join(err, w.Commit(ctx, "apply", []model.Edit{
		{Path: file, Before: model.Digest(content), After: append(content, 'S'), Mode: 0o600, Lock: file + ".lock"},
	}))
}

func TestTwentyWritersBesideClaude(t *testing.T) {
	p := newProject(t)
	var writers, claude sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			if out, err := p.child("append", 0).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	ctx, stop := context.WithCancel(t.Context())
	file, rewrites := p.file("config"), 0
	claude.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			if os.Mkdir(file+".lock", 0o700) == nil {
				content, err := os.ReadFile(file)
				time.Sleep(time.Millisecond)
				if err := errors.Join(err, os.WriteFile(file, append(content, 'C'), 0o600), os.Remove(file+".lock")); err != nil {
					t.Error(err)
				}
				rewrites++
			}
		}
	})
	writers.Wait()
	stop()
	claude.Wait()
	content := p.tree(t)["config"]
	same(t, "updates of each side", []int{strings.Count(content, "S"), strings.Count(content, "C")}, []int{20, rewrites})
}

func TestSomebodyElsesLockFolder(t *testing.T) {
	for age, wait := range map[time.Duration]time.Duration{time.Minute: 0, 5 * time.Second: 10 * time.Second, -time.Hour: staleAfter} {
		synctest.Test(t, func(t *testing.T) {
			p, start := newProject(t), time.Now()
			lock := p.file("config.lock")
			must(t, errors.Join(os.Mkdir(lock, 0o700), os.Chtimes(lock, start, start.Add(-age))))
			must(t, p.perform("commit", at(0, nil)))
			same(t, "wait", time.Since(start).Round(time.Second), wait)
			same(t, "tree", p.tree(t), newTree)
		})
	}
}

func TestAHeldLockStaysFreshAndIsNotTakenBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		lock := p.file("config.lock")
		release, err := p.open(t).Hold(t.Context(), lock)
		must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), 2*staleAfter)
		defer cancel()
		if _, err := project(t.TempDir()).open(t).Hold(ctx, lock); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("another scope's writer got %v", err)
		}
		synctest.Wait()
		must(t, errors.Join(os.Remove(lock), os.Mkdir(lock, 0o700)))
		release()
		same(t, "the new owner's lock stays", exists(lock), true)
	})
}

func TestRecoveryWaitsForALockThatItCannotTellIsOurs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := newProject(t), time.Now()
		lock := p.file("config.lock")
		put(t, filepath.Join(p.state(), heldPrefix+"100"), lock+"\n", 0o600)
		must(t, errors.Join(os.Mkdir(lock, 0o700), os.Chtimes(lock, start, start)))
		p.recovered(t, "after the wait")
		same(t, "wait", time.Since(start).Round(time.Second), staleAfter)
	})
}

func TestALockInANewFolder(t *testing.T) {
	p := newProject(t)
	w, lock := p.open(t), p.file("new/config.lock")
	release, err := w.Hold(t.Context(), lock)
	must(t, err)
	defer release()
	must(t, w.Commit(t.Context(), "apply", []model.Edit{{Path: p.file("new/config"), Mode: 0o600, Lock: lock}}))
	same(t, "folder", snapshot(t, p.file("new")), map[string]string{"config": "600 "})
	must(t, w.Undo(t.Context()))
	same(t, "tree", p.tree(t), oldTree)
}
