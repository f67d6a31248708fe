package charter

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A Charter is a normal form that is ready to judge calls. It never changes.
type Charter struct {
	Form
	Policy *rule.Policy // whom it governs, and what its hooks read; it has no rules
	Hash   string

	agents      map[string]*Agent
	entries     map[[2]string][]*Entry // by category and value
	prefixes    []*Entry
	bindings    []*binding
	permissions map[[2]string][]ranked // by action and tool, or "" for any tool
	tools       map[string]*tool       // all that it names, by their folded names
}

// Load takes a normal form that Read has given, and binds it to the registered versions of its tools.
func Load(normal []byte, registry schemas.Registry, trees contract.Trees) (*Charter, error) {
	c := &Charter{Hash: value.Hash(normal), agents: map[string]*Agent{}, entries: map[[2]string][]*Entry{}, permissions: map[[2]string][]ranked{}, tools: map[string]*tool{}}
	if err := json.Unmarshal(normal, &c.Form, json.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf("it is no charter of version %s: %w", dslVersion, err)
	}
	if c.DSL != dslVersion {
		return nil, fmt.Errorf("it is a charter of version %s, not %s", value.Quote(c.DSL), dslVersion)
	}
	c.Policy = &rule.Policy{
		ID: c.CharterID, Description: "A charter, at version " + c.Version + " of the release " + c.PolicyRelease + ".",
		Agents: map[string]bool{}, ResolveWait: limit.EscalationResolveWait, UseWait: limit.EscalationUseWait,
	}
	for i := range c.Agents {
		a := &c.Agents[i]
		c.agents[a.ID], c.Policy.Agents[a.ID] = a, true
		c.bind(a.Tools, registry)
	}
	for i := range c.Registry {
		e := &c.Registry[i]
		key := [2]string{e.Category, e.Value}
		if c.entries[key] = append(c.entries[key], e); e.Category == "path_prefix" {
			c.prefixes = append(c.prefixes, e)
		} else if e.Category == "tool" {
			c.bind([]string{e.Value}, registry)
		}
	}
	if c.BreakGlass != nil {
		c.bind(c.BreakGlass.Tools, registry)
	}
	c.rank(c.Permissions.Allow, false)
	c.rank(c.Permissions.Deny, true)
	if err := c.loadBindings(registry, trees); err != nil {
		return nil, err
	}
	slices.SortFunc(c.Policy.Schemas, func(a, b events.SchemaRef) int { return strings.Compare(a.Name, b.Name) })
	c.Policy.Schemas = slices.Compact(c.Policy.Schemas)
	return c, nil
}

func (c *Charter) loadBindings(registry schemas.Registry, trees contract.Trees) error {
	hooks, report := contract.NewHooks(trees, nil), new(source.Report)
	for i := range c.Bindings {
		b := &binding{Binding: &c.Bindings[i]}
		if c.bindings = append(c.bindings, b); b.Hook != "" {
			node, _ := value.Parse(b.Contract, limit.DocumentMaxLevels) // the compiler refuses what that leaves
			b.checks, c.Policy.Setting = hooks.Compile(&node, b.Phase == post, report), hooks.Setting()
		}
	}
	if c.Policy.Setting != nil {
		c.Policy.Schemas = append(c.Policy.Schemas, c.Policy.Setting.Know(registry)...)
	}
	return report.Err(fault.Invalid)
}

// RoleOf returns "" for an agent that the charter does not govern.
func (c *Charter) RoleOf(agent string) string {
	if a := c.agents[agent]; a != nil {
		return a.Role
	}
	return ""
}
