package charter

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/keyed"
	"github.com/writ-ledger/writ/internal/value"
)

// A Holder is an actor in a role, at one call.
type Holder struct{ Role, Actor, Session, Task string }

// Held reports whether a call that went ahead has left this key of a holder's.
type Held func(keyed.Key) bool

func (c *Charter) pairs() []Pair {
	if !c.Duties.Active {
		return nil
	}
	return c.Duties.Rules
}

// Separates identifies what the charter must remember of calls, or is empty if that is nothing.
func (c *Charter) Separates() string {
	var facts []string
	for _, p := range c.pairs() {
		facts = append(facts, p.Roles[0]+"\n"+p.Scope, p.Roles[1]+"\n"+p.Scope)
	}
	if len(facts) == 0 {
		return ""
	}
	slices.Sort(facts)
	return value.Hash(fmt.Appendf(nil, "%q %q %q", c.CharterID, slices.Compact(facts), c.casting()))
}

func (c *Charter) casting() (parts []string) {
	for _, a := range c.Agents {
		parts = append(parts, a.ID, a.Role, a.ActorSource)
	}
	return parts
}

// ActorKey returns the field of a call that names the agent's actor.
func (a *Agent) ActorKey() string {
	if a.ActorSource == "branch_id" {
		return "branch_id"
	}
	return "actor_id"
}

// HolderOf goes by what an earlier version of this charter has sealed, if one judged the call. So a
// role stays held when its agent is recast, or leaves.
func (c *Charter) HolderOf(r *events.Record) (h Holder) {
	if e := r.Evidence; e != nil && e.CharterID == c.CharterID {
		if isOwn(e.Operation) {
			return h
		}
		return Holder{e.Role, e.Actor, r.SessionID, e.TaskID}
	}
	if a := c.agents[r.AgentID]; a != nil {
		if call, err := r.Tree(); err == nil && !isOwn(textOf(call, "operation")) {
			return Holder{a.Role, textOf(call, a.ActorKey()), r.SessionID, textOf(call, "task_id")}
		}
	}
	return h
}

// key returns that of the holder's actor in some role, or names what the call lacks for one.
func (h Holder) key(role, scope string) (key keyed.Key, lacks string) {
	place := ""
	switch scope {
	case "task":
		place = h.Task
	case "session":
		place = h.Session
	}
	switch {
	case h.Actor == "":
		return key, "actor"
	case place == "" && scope != "global":
		return key, scope + "_id"
	}
	return keyed.KeyOf(h.Actor, strings.Join([]string{scope, role, place}, "\n")), "" // a name holds no line break
}

// Keys returns what a holder's call leaves, if it goes ahead.
func (c *Charter) Keys(h Holder) (keys []keyed.Key) {
	for _, p := range c.pairs() {
		if key, lacks := h.key(h.Role, p.Scope); lacks == "" && slices.Contains(p.Roles, h.Role) && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// separate checks a holder against each pair that has its role. An item that has failed says why.
func (c *Charter) separate(h Holder, actorField string, held Held) (items []events.Item) {
	for _, p := range c.pairs() {
		at := slices.Index(p.Roles, h.Role)
		if at < 0 {
			continue
		}
		item := events.Item{Type: events.SoDCheck, RuleID: p.ID, Actor: h.Actor, Roles: []string{h.Role}, Verdict: events.Fail}
		switch key, lacks := h.key(p.Roles[1-at], p.Scope); {
		case lacks != "":
			item.Why = "the call has no " + strings.Replace(lacks, "actor", cmp.Or(actorField, "actor"), 1) + ", which this rule needs"
		case held(key):
			item.Roles, item.Why = p.Roles, p.Because
		default:
			item.Verdict = events.Pass
		}
		items = append(items, item)
	}
	return items
}
