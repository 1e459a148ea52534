package hapax

import (
	"context"
	"fmt"
	"math/rand"
	"os"
	"strconv"
	"time"
)

// maxLead is how far a burst may run ahead of the clock before it is paced.
const maxLead = time.Second

type window struct {
	Base, TickStep, Step                                      int64 `json:",string"`
	PerTick, TickMs, NowTick, FirstTick, LastTick, SpareTicks int64
}

func (w window) isSound() bool {
	return min(w.TickStep, w.Step, w.PerTick, w.TickMs) > 0
}

// windows are a snowflake's ticks. Clocks only choose among those of the window, each of which is entered once.
type windows struct {
	fields           map[string]string
	window           *window
	tick, renewAfter int64
	mayBorrowAt      time.Duration
}

func (s *windows) advance(g *Generator, now time.Duration) time.Duration {
	w := s.window
	if w == nil {
		return dry
	}
	tickLength := time.Duration(w.TickMs) * time.Millisecond
	passed := (now - g.grantedAt) / tickLength
	clock, limit := w.NowTick+int64(passed), w.LastTick-w.SpareTicks
	if max(clock, s.tick) > s.renewAfter {
		g.fetchAhead(now)
	}
	if clock > limit && g.graceLeft(now) > 0 {
		return g.graceLeft(now)
	}
	wanted, lowest := min(clock, limit), s.tick
	if g.run.Load().isSpent() {
		lowest++
	}
	tick := max(wanted, lowest, w.FirstTick)
	if tick > w.LastTick {
		return dry
	}
	if tick != s.tick {
		if now < s.mayBorrowAt && tick-clock > int64(maxLead/tickLength) {
			return s.mayBorrowAt - now
		}
		var start int64
		if s.tick >= w.FirstTick && tick > wanted {
			s.mayBorrowAt = now + tickLength
		} else {
			// At random, so that id % shards is even at low traffic.
			start = rand.Int63n(w.PerTick)
		}
		s.tick = tick
		g.run.Store(&run{first: w.Base + tick*w.TickStep + start*w.Step, step: w.Step, count: w.PerTick - start})
	}
	g.freshUntil.Store(int64(g.grantedAt + (passed+1)*tickLength))
	return 0
}

func (s *windows) request(g *Generator, _ time.Duration) func() (func(), *Error) {
	host, _ := os.Hostname()
	holder := unseen.ReplaceAllString(fmt.Sprintf("%.100s:%d", host, os.Getpid()), "?")
	body := map[string]any{"holder": holder, "fields": s.fields}
	if s.tick >= 0 {
		body["aboveTick"] = s.tick
	}
	if s.window != nil {
		body["extend"] = map[string]any{"base": strconv.FormatInt(s.window.Base, 10), "lastTick": s.window.LastTick}
	}
	return func() (func(), *Error) {
		began, path := monotonic(), pathOf("windows", g.name)
		granted, err := ask(context.Background(), g.servers, path, body, window.isSound)
		if monotonic()-began > g.servers.timeout {
			// The process may have been frozen meanwhile, so that outcome tells nothing of now.
			granted, err = ask(context.Background(), g.servers, path, body, window.isSound)
		}
		return func() { s.accept(g, granted) }, err
	}
}

func (s *windows) accept(g *Generator, w window) {
	if old := s.window; old != nil && old.Base == w.Base && old.LastTick+1 == w.FirstTick {
		w.FirstTick = old.FirstTick
	}
	s.window = &w
	start := max(w.NowTick, w.FirstTick, s.tick)
	s.renewAfter = start + (w.LastTick-w.SpareTicks-start)/3
	g.freshUntil.Store(int64(longAgo))
}
