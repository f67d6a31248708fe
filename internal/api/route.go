package api

import (
	"context"
	"net/http"
	"reflect"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A route is one operation of the API.
type route struct {
	method, path string
	id, summary  string
	roles        []workspace.Role // besides admin
	hot          bool             // its handler checks the key again in the gate's loop, so one turn there does for both
	authzen      bool             // its replies and errors have that API's form, not Writ's
	handle       func(*exchange) error

	// These describe it in the OpenAPI document.
	query, body, reply    reflect.Type
	bodyTypes, replyTypes []string // media types that are not plain JSON
}

// none is the input of a route that takes none.
type none struct{}

// get makes a route that reads its input from the query, and post one that reads it from the body.
func get[In, Out any](id, path, summary string, roles []workspace.Role, handle func(*exchange, In) (*Out, error)) route {
	return route{
		method: http.MethodGet, path: Prefix + path, id: id, summary: summary, roles: roles, query: reflect.TypeFor[In](), reply: reflect.TypeFor[Out](),
		handle: func(x *exchange) error {
			var in In
			if err := x.decodeQuery(&in); err != nil {
				return err
			}
			return x.reply(handle(x, in))
		},
	}
}

func post[In, Out any](id, path, summary string, roles []workspace.Role, handle func(*exchange, In) (*Out, error)) route {
	return route{
		method: http.MethodPost, path: Prefix + path, id: id, summary: summary, roles: roles, body: reflect.TypeFor[In](), reply: reflect.TypeFor[Out](),
		handle: func(x *exchange) error {
			var in In
			if err := x.decodeBody(&in, limit.RequestMaxBytes); err != nil {
				return err
			}
			return x.reply(handle(x, in))
		},
	}
}

func (r route) heated() route {
	r.hot = true
	return r
}

// The functions below turn a method of a workspace into a handler.

// using calls a method on a workspace that must exist.
func using[In, Out any](method func(*workspace.Workspace, context.Context, *workspace.Caller, In) (*Out, error)) func(*exchange, In) (*Out, error) {
	return func(x *exchange, in In) (*Out, error) {
		w, err := x.open()
		if err != nil {
			return nil, err
		}
		return method(w, x.ctx, x.caller, in)
	}
}

// plain is using for a method with no input.
func plain[Out any](method func(*workspace.Workspace, context.Context, *workspace.Caller) (*Out, error)) func(*exchange, none) (*Out, error) {
	return using(func(w *workspace.Workspace, ctx context.Context, c *workspace.Caller, _ none) (*Out, error) {
		return method(w, ctx, c)
	})
}

// byID is using for a method whose input is the id in the path.
func byID[Out any](method func(*workspace.Workspace, context.Context, *workspace.Caller, string) (*Out, error)) func(*exchange, none) (*Out, error) {
	return func(x *exchange, _ none) (*Out, error) { return using(method)(x, x.PathValue("id")) }
}

// about is using for a method that takes the id in the path before its input.
func about[In, Out any](method func(*workspace.Workspace, context.Context, *workspace.Caller, string, In) (*Out, error)) func(*exchange, In) (*Out, error) {
	return func(x *exchange, in In) (*Out, error) {
		w, err := x.open()
		if err != nil {
			return nil, err
		}
		return method(w, x.ctx, x.caller, x.PathValue("id"), in)
	}
}

// creating checks the input, then calls a method on a workspace that it makes if need be.
func creating[In, Out any](check func(*In) error, method func(*workspace.Workspace, context.Context, *workspace.Caller, In) (*Out, error)) func(*exchange, In) (*Out, error) {
	return func(x *exchange, in In) (*Out, error) {
		if err := check(&in); err != nil {
			return nil, err
		}
		w, err := x.create()
		if err != nil {
			return nil, err
		}
		return method(w, x.ctx, x.caller, in)
	}
}

// drafting calls a method that needs no workspace if it is given tools, and takes a missing one for empty.
func drafting[In interface{ HasTools() bool }, Out any](method func(*workspace.Workspace, context.Context, *workspace.Caller, In) (*Out, error)) func(*exchange, In) (*Out, error) {
	return func(x *exchange, in In) (*Out, error) {
		var w *workspace.Workspace
		if !in.HasTools() {
			var err error
			if w, err = x.openIfAny(); err != nil {
				return nil, err
			}
		}
		return method(w, x.ctx, x.caller, in)
	}
}
