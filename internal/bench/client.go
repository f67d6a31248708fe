package main

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// A client calls one workspace of a server, with an admin's key.
type client struct {
	address, key string
	cookies      http.CookieJar // of a browser, or nil
}

var pooled = http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1024}}

// ask posts a body, or gets if there is none.
func (c client) ask(path, body string) (status int, reply string, err error) {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequest(method, "http://"+c.address+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("X-Api-Key", c.key)
	if strings.HasPrefix(path, "/console/") {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	response, err := (&http.Client{Transport: pooled.Transport, Jar: c.cookies}).Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return response.StatusCode, string(content), err
}

// need fails unless the reply is a 200.
func (c client) need(path, body string) (string, error) {
	status, reply, err := c.ask(path, body)
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("%s: %d: %.300s", path, status, reply)
	}
	return reply, err
}

const (
	interceptPath = "/v1/enforce/intercept"
	batchPath     = interceptPath + "/batch"
)

// batchOf takes the fields of each call.
func batchOf(calls int, next func() string) string {
	all := make([]string, calls)
	for i := range all {
		all[i] = "{" + next() + "}"
	}
	return `{"calls":[` + strings.Join(all, ",") + `]}`
}

// gauges returns the server's metrics that have no label.
func (c client) gauges() (map[string]float64, error) {
	text, err := c.need("/metrics", "")
	values := map[string]float64{}
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) == 2 {
			values[words[0]], _ = strconv.ParseFloat(words[1], 64)
		}
	}
	return values, err
}

const residentGauge = "process_resident_memory_bytes"
