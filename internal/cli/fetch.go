package cli

import (
	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/client"
)

// get calls a route and shows its reply: as it came with --json, and through show otherwise.
func get[Reply any](a *app, path string, query any, show func(*Reply)) error {
	return ask(a, show, func(c *client.Client, reply *Reply) ([]byte, error) { return c.Get(a.ctx, path, query, reply) })
}

func post[Reply any](a *app, path string, body any, show func(*Reply)) error {
	return ask(a, show, func(c *client.Client, reply *Reply) ([]byte, error) { return c.Post(a.ctx, path, body, reply) })
}

func ask[Reply any](a *app, show func(*Reply), send func(*client.Client, *Reply) ([]byte, error)) error {
	raw, reply, err := fetch(a, send)
	if err == nil {
		a.show(raw, func() { show(reply) })
	}
	return err
}

// fetchGet and fetchPost leave showing the reply to their callers.
func fetchGet[Reply any](a *app, path string, query any) ([]byte, *Reply, error) {
	return fetch(a, func(c *client.Client, reply *Reply) ([]byte, error) { return c.Get(a.ctx, path, query, reply) })
}

func fetchPost[Reply any](a *app, path string, body any) ([]byte, *Reply, error) {
	return fetch(a, func(c *client.Client, reply *Reply) ([]byte, error) { return c.Post(a.ctx, path, body, reply) })
}

func fetch[Reply any](a *app, send func(*client.Client, *Reply) ([]byte, error)) (raw []byte, reply *Reply, err error) {
	c, err := a.api()
	if err != nil {
		return nil, nil, err
	}
	defer a.bar.clear()
	reply = new(Reply)
	raw, err = send(c, reply)
	return raw, reply, err
}

func (a *app) show(raw []byte, forPeople func()) {
	if a.json {
		a.out.jsonLine(raw)
	} else {
		forPeople()
	}
}

// showOwn is show for a result that no route gave.
func (a *app) showOwn(result any, forPeople func()) error {
	raw, err := api.Encode(result)
	if err == nil {
		a.show(raw, forPeople)
	}
	return err
}
