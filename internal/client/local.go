package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
)

// InProcess returns a client that calls handler with no network between them.
func InProcess(handler http.Handler) *Client {
	return &Client{http: &http.Client{Transport: local{handler}}, base: "http://writ.invalid", header: http.Header{}}
}

type local struct{ handler http.Handler }

// RoundTrip streams the reply. Closing its body waits for the handler, so that the caller may then
// close what the handler uses.
func (l local) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	request = request.Clone(ctx)
	if request.Body == nil {
		request.Body = http.NoBody
	}
	reader, writer := io.Pipe()
	w := &pipedReply{PipeWriter: writer, header: http.Header{}, begun: make(chan struct{}), response: http.Response{Trailer: http.Header{}, ContentLength: -1, Request: request}}
	done := make(chan struct{})
	w.response.Body = replyBody{reader, w, func() { cancel(); <-done }}
	go func() {
		defer close(done)
		l.handler.ServeHTTP(w, request)
		w.WriteHeader(http.StatusOK)
		_ = writer.Close()
	}()
	<-w.begun
	return &w.response, nil
}

type pipedReply struct {
	*io.PipeWriter
	header   http.Header
	response http.Response
	begin    sync.Once
	begun    chan struct{}
}

func (w *pipedReply) Header() http.Header { return w.header }

func (w *pipedReply) WriteHeader(status int) {
	w.begin.Do(func() {
		w.response.StatusCode, w.response.Status, w.response.Header = status, http.StatusText(status), w.header.Clone()
		close(w.begun)
	})
}

func (w *pipedReply) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.PipeWriter.Write(p)
}

type replyBody struct {
	*io.PipeReader
	reply  *pipedReply
	finish func()
}

// Read sets the trailers at the end, as net/http does: a caller that stops early may look at them while the handler runs.
func (b replyBody) Read(p []byte) (int, error) {
	n, err := b.PipeReader.Read(p)
	if errors.Is(err, io.EOF) {
		for _, name := range b.reply.header.Values("Trailer") {
			b.reply.response.Trailer[name] = b.reply.header[name]
		}
	}
	return n, err
}

func (b replyBody) Close() error {
	defer b.finish()
	return b.PipeReader.Close()
}
