package hapax

import (
	"context"
	"math"
	"strconv"
	"time"
)

const (
	minCount, maxCount = 16, 1_000_000
	// A request is for twice as many if the last was so recent, and for half as many if it was so long ago.
	soon, late = time.Minute, 10 * time.Minute
)

// blocks are those of a sequence that come after the one in use.
type blocks struct {
	queue []*run
	count int
}

type blockList struct {
	Blocks []struct {
		First, Step string
		Count       int64
	}
}

func (list blockList) isSound() bool {
	return len(list.Blocks) > 0
}

func (list blockList) runs() (runs []*run, _ *Error) {
	for _, block := range list.Blocks {
		first, firstErr := strconv.ParseInt(block.First, 10, 64)
		step, stepErr := strconv.ParseInt(block.Step, 10, 64)
		if firstErr != nil || stepErr != nil || step < 1 || block.Count-1 > (math.MaxInt64-first)/step {
			return nil, &Error{"EXHAUSTED", "The block from " + block.First + " does not fit an int64. Use Take.", false}
		}
		runs = append(runs, &run{first: first, step: step, count: block.Count})
	}
	return runs, nil
}

func (s *blocks) advance(g *Generator, now time.Duration) time.Duration {
	if g.run.Load().isSpent() {
		if len(s.queue) == 0 {
			return dry
		}
		g.run.Store(s.queue[0])
		s.queue = s.queue[1:]
	}
	if len(s.queue) == 0 {
		g.fetchAhead(now)
	}
	return 0
}

func (s *blocks) request(g *Generator, now time.Duration) func() (func(), *Error) {
	if age := now - g.grantedAt; age < soon && g.failure == nil {
		s.count = min(s.count*2, maxCount)
	} else if age > late {
		s.count = max(s.count/2, minCount)
	}
	return func() (func(), *Error) {
		for ; ; s.count /= 2 {
			body := map[string]int{"count": s.count}
			list, err := ask(context.Background(), g.servers, pathOf("blocks", g.name), body, blockList.isSound)
			if err == nil {
				runs, err := list.runs()
				return func() { s.queue = append(s.queue, runs...) }, err
			}
			// Near its end a sequence has less than a whole block.
			if err.Code != "EXHAUSTED" || s.count == 1 {
				return nil, err
			}
		}
	}
}
