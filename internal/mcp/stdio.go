package mcp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// ServeStdio is the gateway for one client, until its input ends, ctx ends or the server fails.
// By then the server is gone and the outcomes are recorded.
func ServeStdio(ctx context.Context, config Config, in io.Reader, out io.Writer) error {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	var writing sync.Mutex
	write := func(message jsonrpc.Message) bool {
		line := append(encode(message), '\n')
		writing.Lock()
		defer writing.Unlock()
		_, err := out.Write(line)
		if err != nil {
			leave()
		}
		return err == nil
	}
	g := newGateway(config)
	defer g.flush()
	s, err := g.begin(g.newSessionID(), write)
	if err != nil {
		return err
	}
	go func() {
		defer leave()
		s.read(in, write)
		s.drain(ctx)
	}()
	select {
	case <-ctx.Done():
	case <-s.ended:
		if !s.explained() { // the client would see only a closed pipe, so its next request is awaited
			<-ctx.Done()
		}
	}
	if s.stop(); errors.Is(s.cause, errStopped) {
		return nil
	}
	return s.cause
}

func (s *session) explained() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.told
}

// read frames the lines itself, since the SDK's transport gives up at the first bad one.
func (s *session) read(in io.Reader, write sink) {
	for lines := bufio.NewReader(in); !s.explained(); {
		line, err := readLine(lines)
		if errors.Is(err, errTooLarge) {
			write(unreadable(nil, err))
			for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
				_, err = lines.ReadSlice('\n')
			}
		} else if err != nil {
			return
		} else if message, err := decode(line); err != nil {
			write(unreadable(line, err))
		} else {
			s.fromClient(message, write)
		}
	}
}
