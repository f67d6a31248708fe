package node

import (
	"container/list"
	"context"
	"net"
	"net/http"
	"sync"
)

// connections bounds how many a server holds. A newcomer takes the place of the one that has gone longest
// without a request in a handler, so clients that dawdle or send nothing cannot shut others out.
type connections struct {
	most int

	mu      sync.Mutex
	open    map[net.Conn]*connection
	waiting list.List // of *connection, the longest first
}

type connection struct {
	net.Conn
	place *list.Element // in waiting; nil while a handler runs
	gone  bool
}

type connectionKey struct{}

// bound has a server keep to most connections.
func bound(server *http.Server, most int) {
	all, handler := &connections{most: most, open: map[net.Conn]*connection{}}, server.Handler
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connectionKey{}, all.admit(conn))
	}
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			all.mu.Lock()
			defer all.mu.Unlock()
			all.drop(all.open[conn])
		}
	}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c, _ := r.Context().Value(connectionKey{}).(*connection)
		all.setWaiting(c, false)
		defer all.setWaiting(c, true)
		handler.ServeHTTP(w, r)
	})
}

// admit closes the newcomer itself if every other is being served.
func (all *connections) admit(conn net.Conn) *connection {
	all.mu.Lock()
	defer all.mu.Unlock()
	c := &connection{Conn: conn}
	if all.open[conn], c.place = c, all.waiting.PushBack(c); len(all.open) > all.most {
		longest, _ := all.waiting.Front().Value.(*connection)
		all.drop(longest)
		_ = longest.Close() // its own goroutine sees that
	}
	return c
}

func (all *connections) drop(c *connection) {
	if c != nil {
		all.unlist(c)
		delete(all.open, c.Conn)
		c.gone = true
	}
}

func (all *connections) unlist(c *connection) {
	if c.place != nil {
		all.waiting.Remove(c.place)
		c.place = nil
	}
}

func (all *connections) setWaiting(c *connection, waiting bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.unlist(c); waiting && !c.gone {
		c.place = all.waiting.PushBack(c)
	}
}
