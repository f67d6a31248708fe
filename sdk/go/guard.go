package writ

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"time"
)

// A Spec says as what a guarded function is judged. Agent and Tool are required.
type Spec struct {
	Agent   string
	Tool    string
	Session func(context.Context) string // returns the agent session of a call
	Wait    time.Duration                // for a person, if a call is escalated
	Schema  any                          // in place of SchemaFor's, as for a recursive type

	// Fields returns what a charter reads of a call. It gets the copy of the arguments that is judged.
	Fields func(ctx context.Context, arguments any) Fields
}

// Guard returns a function that runs tool only when Writ allows the call, and then reports the
// outcome. Its first call registers the tool's schema.
//
// The tool gets a copy of the arguments, made through encoding/json, and that copy is what is
// judged. In a field of type any, a number arrives as a json.Number and a struct as a map.
func Guard[A, R any](c *Client, spec Spec, tool func(context.Context, A) (R, error)) func(context.Context, A) (R, error) {
	g := &gate[A]{Client: c, Spec: spec}
	return func(ctx context.Context, given A) (result R, err error) {
		arguments, answer, err := g.admit(ctx, given)
		if _, refused := errors.AsType[*Refusal](err); refused {
			return result, err
		} else if err != nil {
			return result, fmt.Errorf("%s did not run: %w", spec.Tool, err)
		}
		began, ended := time.Now(), errPanicked
		defer func() { c.report(ctx, answer.DecisionID, time.Since(began), result, ended) }()
		result, ended = tool(ctx, arguments)
		return result, ended
	}
}

var errPanicked = errors.New("the tool did not return")

type gate[A any] struct {
	*Client
	Spec
	registered atomic.Bool
}

func (g *gate[A]) admit(ctx context.Context, given A) (arguments A, answer Answer, err error) {
	data, err := encode(&given) // through a pointer, so that a big.Int finds its methods
	if err != nil {
		return arguments, answer, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&arguments); err != nil {
		return arguments, answer, cannotAsk(err)
	}
	if err := g.register(ctx); err != nil {
		return arguments, answer, err
	}
	call := Call{Agent: g.Agent, Tool: g.Tool, Arguments: &arguments}
	if g.Session != nil {
		call.Session = g.Session(ctx)
	}
	if g.Fields != nil {
		call.Fields = g.Fields(ctx, arguments)
	}
	answer, err = g.Authorize(ctx, call, g.Wait)
	return arguments, answer, err
}

// register takes no lock, since first calls that race register the same schema.
func (g *gate[A]) register(ctx context.Context) (err error) {
	if g.registered.Load() {
		return nil
	}
	schema := g.Schema
	if schema == nil {
		schema, err = SchemaFor[A]()
	} else {
		_, err = survey(reflect.TypeFor[A]())
	}
	if err == nil {
		_, err = g.RegisterTool(ctx, g.Tool, schema)
	}
	if err == nil {
		g.registered.Store(true)
	}
	return err
}
