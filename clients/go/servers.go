package hapax

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
)

// An Error is a failure with one of Hapax's codes. Get it with errors.As.
type Error struct {
	Code    string
	Message string
	// Retryable says that the same call may succeed later.
	Retryable bool
}

func (e *Error) Error() string {
	return "hapax: " + e.Code + ": " + e.Message
}

func invalid(message string) *Error {
	return &Error{"INVALID_OPTION", message, false}
}

func unavailable(format string, values ...any) *Error {
	return &Error{"STORE_UNAVAILABLE", fmt.Sprintf(format, values...), true}
}

// backoff is the rest after so many failures in a row, with jitter.
func backoff(failures int) time.Duration {
	most := min(50*time.Millisecond<<min(failures, 5), time.Second)
	return most/2 + time.Duration(rand.Int63n(int64(most/2)))
}

// A silent server gets at least a quarter of a call's time, however many others there are.
const maxShares = 4

var (
	plainURL = regexp.MustCompile(`^(?i)https?://([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?(/[\w.~%/-]*)?$`)
	unseen   = regexp.MustCompile(`[^!-~]`)
)

// servers are those of one store. It stays with one until that fails.
type servers struct {
	urls    []string
	token   string
	timeout time.Duration
	http    http.Client
	current atomic.Int64
}

func newServers(options Options) (*servers, *Error) {
	s := &servers{token: options.Token, timeout: options.Timeout}
	for _, text := range options.URLs {
		// The text may hold a password.
		if !plainURL.MatchString(text) {
			return nil, invalid(`A URL is not valid: give one such as "http://localhost:4272", with no credentials and no query.`)
		}
		s.urls = append(s.urls, strings.TrimRight(text, "/"))
	}
	switch {
	case len(s.urls) == 0:
		return nil, invalid("URLs is empty: give a server's URL, or several.")
	case unseen.MatchString(s.token):
		return nil, invalid("Token is not valid: give visible ASCII, with no space or line end.")
	case s.timeout == 0:
		s.timeout = 5 * time.Second
	case s.timeout < time.Millisecond || s.timeout > time.Hour:
		return nil, invalid(fmt.Sprintf("Timeout is %v: give from 1 ms to an hour, such as 5 * time.Second.", s.timeout))
	}
	s.http = http.Client{
		Transport:     &http.Transport{TLSClientConfig: options.TLS, MaxIdleConnsPerHost: 32, IdleConnTimeout: 30 * time.Second},
		Timeout:       s.timeout / time.Duration(min(len(s.urls)+1, maxShares)),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	// At random at first, so that a fleet spreads over the servers.
	s.current.Store(rand.Int63n(int64(len(s.urls))))
	return s, nil
}

func pathOf(route, name string) string {
	// A URL cannot have . or .. as a segment.
	if name == "." || name == ".." {
		name = "~" + name
	}
	return "/v1/" + route + "/" + url.PathEscape(name)
}

// ask tries each server once. Every try asks for new IDs, so one that is given up leaves only a gap.
func ask[Reply any](ctx context.Context, s *servers, path string, body any, isSound func(Reply) bool) (Reply, *Error) {
	var none Reply
	var failure *Error
	first := int(s.current.Load())
	for tried := range s.urls {
		index := (first + tried) % len(s.urls)
		status, text, err := s.post(ctx, s.urls[index]+path, body)
		var reply Reply
		if err == nil && status == http.StatusOK && json.Unmarshal(text, &reply) == nil && isSound(reply) {
			s.current.Store(int64(index))
			return reply, nil
		}
		var refusal struct{ Error *Error }
		if err == nil && (json.Unmarshal(text, &refusal) != nil || refusal.Error == nil || refusal.Error.Code == "") {
			err = fmt.Errorf("its reply, of status %d, is not one of Hapax", status)
		}
		if err != nil {
			refusal.Error = unavailable("The server at %s failed: %v. Check it and the URL.", s.urls[index], err)
		} else if status < 500 && status != http.StatusConflict {
			// After a 409, another server may still have numbers in hand.
			return none, refusal.Error
		}
		if failure == nil || !failure.Retryable {
			failure = refusal.Error
		}
	}
	return none, failure
}

func (s *servers) post(ctx context.Context, target string, body any) (int, []byte, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return 0, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(text))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	response, err := s.http.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	text, err = io.ReadAll(response.Body)
	return response.StatusCode, text, err
}
