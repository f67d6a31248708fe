package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

const connections = 64

// A target is a running server, and the calls as it takes them.
type target struct {
	name     string
	address  string
	calls    []call
	requests [][]byte
	answered int // in all
}

func (t *target) prepare(path, header string, body func(call) string) {
	for _, c := range t.calls {
		t.requests = append(t.requests, fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: %s\r\n%sContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", path, t.address, header, len(body(c)), body(c)))
	}
}

// A spell is the outcome of one stretch of load.
type spell struct {
	answers int
	took    time.Duration
	p99     time.Duration
}

// load sends every call at least once, and goes on for the given time. Each connection waits for an
// answer before its next call, and every answer's verdict is checked.
func (t *target) load(duration time.Duration) (spell, error) {
	var group sync.WaitGroup
	latencies, errs := make([][]time.Duration, connections), make([]error, connections)
	start := time.Now()
	for i := range connections {
		group.Go(func() { latencies[i], errs[i] = t.converse(i, start.Add(duration)) })
	}
	group.Wait()
	took := time.Since(start)
	if err := errors.Join(errs...); err != nil {
		return spell{}, fmt.Errorf("%s: %w", t.name, err)
	}
	all := slices.Concat(latencies...)
	slices.Sort(all)
	t.answered += len(all)
	return spell{len(all), took, all[len(all)*99/100]}, nil
}

var verdicts = map[bool][]byte{true: []byte(`"decision":"block"`), false: []byte(`"decision":"allow"`)}

func (t *target) converse(first int, until time.Time) (latencies []time.Duration, err error) {
	conn, err := net.Dial("tcp", t.address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if err := conn.SetDeadline(until.Add(time.Minute)); err != nil {
		return nil, err
	}
	reader, body := bufio.NewReader(conn), new(bytes.Buffer)
	for n, sent := first, time.Now(); n < len(t.calls) || sent.Before(until); n += connections {
		i := n % len(t.calls)
		if _, err := conn.Write(t.requests[i]); err != nil {
			return nil, err
		}
		response, err := http.ReadResponse(reader, nil)
		if err != nil {
			return nil, err
		}
		body.Reset()
		_, err = io.Copy(body, response.Body)
		if err = errors.Join(err, response.Body.Close()); err != nil {
			return nil, err
		}
		if !bytes.Contains(body.Bytes(), verdicts[t.calls[i].blocked]) {
			return nil, fmt.Errorf("the answer to %s is %s", t.calls[i].fields(), body)
		}
		now := time.Now()
		latencies, sent = append(latencies, now.Sub(sent)), now
	}
	return latencies, nil
}
