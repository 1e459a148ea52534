// Package hapax issues unique IDs that never repeat, locally, from what a Hapax service has reserved for it.
package hapax

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/url"
	"strconv"
	"sync"
	"time"
)

// Options say where the servers are.
type Options struct {
	// URLs are one server or several, all on the same store, such as "http://localhost:4272".
	URLs  []string
	Token string
	// Timeout is how long a call waits while no server answers. The default is 5 s.
	Timeout time.Duration
	// TLS is for an authority of your own.
	TLS *tls.Config
}

// A Client is safe for concurrent use. Make one and keep it: it needs no closing.
type Client struct {
	servers    *servers
	generators sync.Map
}

// Params are what a name needs beside a count, as in a query of the HTTP API: "scope", "key", "part.brand".
type Params map[string]string

// New checks the options. It does no I/O.
func New(options Options) (*Client, error) {
	servers, err := newServers(options)
	if err != nil {
		return nil, err
	}
	return &Client{servers: servers}, nil
}

// Snowflake gives the generator of IDs that rise with time.
func (c *Client) Snowflake(name string) *Generator {
	return c.SnowflakeWith(name, nil)
}

// SnowflakeWith is Snowflake with values for the layout's extra fields, such as a datacenter.
func (c *Client) SnowflakeWith(name string, fields map[string]int64) *Generator {
	own := map[string]string{}
	for field, value := range fields {
		own[field] = strconv.FormatInt(value, 10)
	}
	return c.generator(fmt.Sprintf("snowflake %q %q", name, own), name, &windows{fields: own, tick: -1})
}

// Sequence gives the generator of numbers from blocks. For a strict or a scoped sequence, use Take.
func (c *Client) Sequence(name string) *Generator {
	return c.generator("sequence "+name, name, &blocks{count: minCount})
}

func (c *Client) generator(key, name string, source source) *Generator {
	known, found := c.generators.Load(key)
	if !found {
		known, _ = c.generators.LoadOrStore(key, newGenerator(c.servers, name, source))
	}
	return known.(*Generator)
}

// Take gives IDs of any name, by one request. params may be nil.
func (c *Client) Take(ctx context.Context, name string, count int, params Params) ([]string, error) {
	query := url.Values{"count": {strconv.Itoa(count)}}
	for key, value := range params {
		query.Add(key, value)
	}
	type list struct{ IDs []string }
	deadline := time.Now().Add(c.servers.timeout)
	for failures := 1; ; failures++ {
		reply, err := ask(ctx, c.servers, pathOf("ids", name)+"?"+query.Encode(), struct{}{}, func(reply list) bool {
			return len(reply.IDs) == count
		})
		if err == nil {
			return reply.IDs, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		pause := backoff(failures)
		if !err.Retryable || time.Until(deadline) < pause {
			return nil, err
		}
		if err := sleep(ctx, pause, nil); err != nil {
			return nil, err
		}
	}
}

// sleep ends early when wake closes.
func sleep(ctx context.Context, pause time.Duration, wake <-chan struct{}) error {
	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err()
}
