package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
)

// A Remote is a server on streamable HTTP. No error shows the header, or more of the URL than its host.
type Remote struct {
	URL    *url.URL
	Header http.Header
}

// A link is the SDK's connection, with the parts that the SDK does only for a session of its own:
// the version header, the stream for messages outside any request, and arguments in headers.
type link struct {
	Remote
	conn      sdk.Connection
	transport *http.Transport
	patience  time.Duration
	ctx       context.Context
	fail      context.CancelCauseFunc
	inbox     chan jsonrpc.Message
	quiet     chan struct{} // the standing stream has ended
	standOnce sync.Once

	mu       sync.Mutex
	methods  map[jsonrpc.ID]string // of open requests whose results the link reads
	version  string
	mirrored map[string][]mirror // by tool
}

// undelivered marks an error that stands in for the server's answer.
type undelivered struct{}

// The context of a request carries these to RoundTrip.
type (
	headerKey   struct{}
	standingKey struct{}
)

// standingID is of the request that RoundTrip turns into the GET of the standing stream, so that
// the SDK reads and resumes that like any other.
var standingID, _ = jsonrpc.MakeID("standing")

var errNoStream = errors.New("the server has no standing stream")

func (r Remote) connect(patience time.Duration) (upstream, error) {
	l := &link{Remote: r, transport: http.DefaultTransport.(*http.Transport).Clone(), patience: patience, inbox: make(chan jsonrpc.Message),
		quiet: make(chan struct{}, 1), methods: map[jsonrpc.ID]string{}, mirrored: map[string][]mirror{}}
	l.transport.MaxIdleConnsPerHost = 16
	l.ctx, l.fail = context.WithCancelCause(context.Background())
	transport := sdk.StreamableClientTransport{Endpoint: r.URL.Scheme + "://" + r.URL.Host, HTTPClient: &http.Client{Transport: l}, MaxRetries: 2, MaxEventSize: limit.MCPMessageMaxBytes}
	var err error
	if l.conn, err = transport.Connect(l.ctx); err != nil {
		return nil, err
	}
	go func() {
		for l.ctx.Err() == nil {
			if message, err := l.conn.Read(l.ctx); err != nil {
				l.fail(l.explain(err))
			} else {
				l.deliver(message)
			}
		}
	}()
	return l, nil
}

func (l *link) deliver(message jsonrpc.Message) {
	select {
	case l.inbox <- message:
	case <-l.ctx.Done():
	}
}

func (l *link) send(ctx context.Context, message jsonrpc.Message) error {
	m, ok := message.(*jsonrpc.Request)
	if ok && m.IsCall() {
		l.call(ctx, m)
		return nil
	}
	l.mu.Lock()
	inSession := l.version != ""
	l.mu.Unlock()
	if ok && m.Method == methodCancelled && !inSession { // there, the end of the request's stream has said it
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, l.patience)
	defer cancel()
	defer context.AfterFunc(l.ctx, cancel)()
	if err := l.conn.Write(ctx, message); err != nil {
		if _, refused := errors.AsType[*url.Error](err); refused {
			return l.explain(err)
		}
	} else if ok && m.Method == "notifications/initialized" {
		l.standOnce.Do(func() { go l.stand() })
	}
	return nil // if a refusal has broken the connection, Read says so
}

// call returns once the request is written. Its reply may take as long as the tool does.
func (l *link) call(ctx context.Context, m *jsonrpc.Request) {
	switch m.Method {
	case methodCall:
		ctx = context.WithValue(ctx, headerKey{}, l.mirror(m.Params))
	case methodInitialize, methodList:
		l.mu.Lock()
		l.methods[m.ID] = m.Method
		l.mu.Unlock()
		context.AfterFunc(ctx, func() { l.mu.Lock(); delete(l.methods, m.ID); l.mu.Unlock() })
	}
	// An answer ends ctx. A stream that is then read to its end leaves its connection for the next.
	request, cut := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(streamLinger, cut) })
	written, wrote := context.WithCancel(l.ctx)
	go func() {
		defer wrote()
		trace := &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { wrote() }}
		if err := l.conn.Write(httptrace.WithClientTrace(request, trace), m); err != nil {
			wrote()
			l.deliver(&jsonrpc.Response{ID: m.ID, Error: err})
		}
	}()
	<-written.Done()
}

const streamLinger = 50 * time.Millisecond

func (l *link) stand() {
	ctx := context.WithValue(l.ctx, standingKey{}, true)
	for {
		if err := l.conn.Write(ctx, &jsonrpc.Request{ID: standingID, Method: "ping"}); errors.Is(err, errNoStream) {
			return
		} else if err == nil {
			select {
			case <-l.quiet:
			case <-ctx.Done():
			}
		}
		if within(time.Second, ctx.Done()) {
			return
		}
	}
}

func (l *link) receive() (jsonrpc.Message, error) {
	for {
		select {
		case <-l.ctx.Done():
			return nil, context.Cause(l.ctx)
		case message := <-l.inbox:
			response, ok := message.(*jsonrpc.Response)
			if ok && response.ID == standingID {
				select {
				case l.quiet <- struct{}{}:
				default:
				}
				continue
			} else if ok {
				l.note(response)
			}
			return message, nil
		}
	}
}

func (l *link) note(response *jsonrpc.Response) {
	if response.Error == nil && response.Result == nil {
		response.Error = errNotRPC
	}
	if response.Error != nil {
		// The SDK wraps the server's own error first, and has codes for failures of its own.
		if own, ok := errors.AsType[*jsonrpc.Error](response.Error); ok && own.Message != sdkRejection {
			response.Error = own
		} else {
			response.Error, response.Extra = failure(jsonrpc.CodeInternalError, l.explain(response.Error)).Error, undelivered{}
		}
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch l.methods[response.ID] {
	case methodInitialize:
		l.version = text(members(response.Result)["protocolVersion"])
	case methodList:
		for _, tool := range readPage(response.Result).Tools {
			definition := members(tool)
			name := text(definition["name"])
			delete(l.mirrored, name)
			if mirrors := mirrorsOf(definition["inputSchema"], nil); mirrors != nil && len(l.mirrored) < limit.ToolsMaxCount {
				l.mirrored[name] = mirrors
			}
		}
	}
}

const sdkRejection = "rejected by transport"

var sdkNoise = lazy.Regexp(` \(session ID: [^)]*\)|` + sdkRejection + `: |: ` + sdkRejection)

func (l *link) explain(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("the MCP server at %s failed: %s", l.URL.Host, sdkNoise().ReplaceAllString(err.Error(), ""))
}

// RoundTrip gives a request its real address, which the SDK would quote in errors.
func (l *link) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL = l.URL
	if user := l.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	mirrored, _ := request.Context().Value(headerKey{}).(http.Header)
	maps.Copy(request.Header, mirrored)
	maps.Copy(request.Header, l.Header)
	l.mu.Lock()
	if l.version != "" && request.Header.Get(versionHeader) == "" {
		request.Header.Set(versionHeader, l.version)
	}
	l.mu.Unlock()
	opens := request.Context().Value(standingKey{}) != nil && request.Method == http.MethodPost
	if opens {
		request.Method, request.Body, request.GetBody, request.ContentLength = http.MethodGet, nil, nil, 0
		request.Header.Set("Accept", eventStream)
		request.Header.Del("Content-Type")
	}
	response, err := l.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	streams := response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), eventStream)
	switch status := response.StatusCode; {
	case streams:
		return response, nil
	case opens && status < http.StatusInternalServerError && status != http.StatusConflict:
		err = errNoStream
	case opens:
		err = errors.New(http.StatusText(status))
	case status/100 == 3: // to follow it would take the header elsewhere
		err = errors.New("it answered with a redirect: give --url the address that it moved to")
	case status == http.StatusUnauthorized:
		err = errors.New("it answered 401 Unauthorized: give it credentials with --header")
	default:
		response.Body = http.MaxBytesReader(nil, response.Body, limit.MCPMessageMaxBytes)
		return response, nil
	}
	_ = response.Body.Close()
	return nil, err
}

func (l *link) close() {
	l.fail(errStopped)
	_ = l.conn.Close() // a server that misses the DELETE ends the session itself
	l.transport.CloseIdleConnections()
}
