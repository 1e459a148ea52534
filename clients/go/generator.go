package hapax

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// grace is how long calls wait for a request that they could do without.
	grace = time.Second
	// dry is the pause of a source that has nothing in hand.
	dry time.Duration = -1
	// longAgo is a reading from before all others.
	longAgo = -100 * 24 * time.Hour
)

var origin = time.Now()

func monotonic() time.Duration {
	return time.Since(origin)
}

// A run is numbers in equal steps: a block, or the IDs of one tick. No two runs share a number.
type run struct {
	first, step, count int64
	used               atomic.Int64
}

func (r *run) next() (int64, bool) {
	index := r.used.Add(1) - 1
	return r.first + index*r.step, index < r.count
}

func (r *run) isSpent() bool {
	return r.used.Load() >= r.count
}

// A source keeps a generator in runs. Its methods are called with the generator's lock held.
type source interface {
	// advance gives 0 once the run holds an ID for this time, or how long to wait, or dry.
	advance(g *Generator, now time.Duration) time.Duration
	// request gives a function to call without the lock. That gives one which takes in the grant, with the lock.
	request(g *Generator, now time.Duration) func() (accept func(), err *Error)
}

// A Generator is a snowflake or a sequence that is issued locally. It is safe for concurrent use.
type Generator struct {
	run atomic.Pointer[run]
	// Until this monotonic time, what is left of the run may be issued with no more thought. With 0, it always may.
	freshUntil atomic.Int64
	servers    *servers
	name       string

	lock   sync.Mutex
	source source
	// fetching closes when the request under way has ended. It is nil while there is none.
	fetching                         chan struct{}
	failure                          *Error
	failures                         int
	grantedAt, restUntil, graceUntil time.Duration
}

func newGenerator(servers *servers, name string, source source) *Generator {
	g := &Generator{servers: servers, name: name, source: source, grantedAt: longAgo}
	g.run.Store(&run{})
	return g
}

// Next gives the next ID. It waits for a server only when nothing is in hand, or after it has been idle,
// and only then does it look at ctx.
func (g *Generator) Next(ctx context.Context) (int64, error) {
	if until := g.freshUntil.Load(); until == 0 || int64(monotonic()) < until {
		if id, ok := g.run.Load().next(); ok {
			return id, nil
		}
	}
	return g.waitForID(ctx)
}

func (g *Generator) waitForID(ctx context.Context) (int64, error) {
	began := monotonic()
	g.lock.Lock()
	defer g.lock.Unlock()
	for {
		now := monotonic()
		pause := g.source.advance(g, now)
		if pause == 0 {
			if id, ok := g.run.Load().next(); ok {
				return id, nil
			}
			continue
		}
		if pause == dry {
			g.fetchAhead(now)
			pause = max(began, g.grantedAt) + g.servers.timeout - now
			if g.failure != nil && (pause <= 0 || !g.failure.Retryable && g.fetching == nil) {
				return 0, g.failure
			}
			if pause <= 0 {
				return 0, unavailable("No server answered within %v. Check them.", g.servers.timeout)
			}
			if g.fetching == nil {
				pause = min(pause, g.restUntil-now)
			}
		}
		fetching := g.fetching
		g.lock.Unlock()
		err := sleep(ctx, pause, fetching)
		g.lock.Lock()
		if err != nil {
			return 0, err
		}
	}
}

func (g *Generator) fetchAhead(now time.Duration) {
	if g.fetching != nil || now < g.restUntil {
		return
	}
	if isKnownDown := g.failure != nil && now < g.restUntil+g.servers.timeout; !isKnownDown {
		g.graceUntil = math.MaxInt64
	}
	g.fetching = make(chan struct{})
	go g.fetch(g.source.request(g, now))
}

// graceLeft runs from the first call that needs it: the process may have been frozen since the request.
func (g *Generator) graceLeft(now time.Duration) time.Duration {
	g.graceUntil = min(g.graceUntil, now+grace)
	return g.graceUntil - now
}

func (g *Generator) fetch(request func() (func(), *Error)) {
	accept, err := request()
	g.lock.Lock()
	defer g.lock.Unlock()
	g.failure = err
	g.failures++
	switch {
	case err == nil:
		g.failures, g.grantedAt = 0, monotonic()
		accept()
	case err.Retryable:
		g.restUntil = monotonic() + backoff(g.failures)
	default:
		g.restUntil = monotonic() + time.Second
	}
	close(g.fetching)
	g.fetching, g.graceUntil = nil, 0
}
