package webhook

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A message is a payload of Standard Webhooks, with the members beside it that Slack reads.
type message struct {
	Type      string      `json:"type"`
	Timestamp events.Time `json:"timestamp"`
	Data      data        `json:"data"`

	Text        string `json:"text"`
	Markdown    bool   `json:"mrkdwn"`
	UnfurlLinks bool   `json:"unfurl_links"`
	UnfurlMedia bool   `json:"unfurl_media"`
}

// data holds only what is sealed in the clear, so never an argument.
type data struct {
	Workspace    string           `json:"workspace"`
	EscalationID string           `json:"escalation_id,omitempty"`
	DecisionID   string           `json:"decision_id,omitempty"`
	AgentID      string           `json:"agent_id,omitempty"`
	SessionID    string           `json:"session_id,omitempty"`
	ActionType   string           `json:"action_type,omitempty"`
	Findings     []events.Finding `json:"policies_triggered,omitempty"`
	Resolver     string           `json:"resolver,omitempty"`
	Reason       string           `json:"reason,omitempty"`
	GrantID      string           `json:"grant_id,omitempty"`
	CharterID    string           `json:"charter_id,omitempty"`
	TaskID       string           `json:"task_id,omitempty"`
	Targets      []string         `json:"targets,omitempty"`
}

// Unescaped, an agent's name could ping a channel or pass for a link.
var forSlack = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

const findingsMaxCount = 20

func encode(name string, n *workspace.Notice) ([]byte, error) {
	m := message{Timestamp: n.Time}
	if r := n.Resolution; r != nil {
		m.Type, m.Data = "escalation."+r.Resolution, data{EscalationID: r.EscalationID, Resolver: r.Resolver, Reason: r.Reason}
		m.Text = fmt.Sprintf("%s has %s the escalation %s: %s", r.Resolver, r.Resolution, r.EscalationID, strings.Join(strings.Fields(r.Reason), " "))
	} else if e := n.Emergency; e != nil {
		m.Type, m.Data = "breakglass."+n.BreakGlass, data{GrantID: n.GrantID, CharterID: e.CharterID, AgentID: e.AgentID, TaskID: e.TaskID, Reason: e.Reason, Targets: e.Notify}
		m.Text = fmt.Sprintf("For %s: break-glass %s, for the agent %s in the task %s (%s).", strings.Join(e.Notify, ", "), n.BreakGlass, value.Quote(e.AgentID), value.Quote(e.TaskID), n.GrantID)
		m.Text = strings.Join(append([]string{m.Text}, strings.Fields(e.Reason)...), " ")
	} else {
		c := n.Call
		m.Type, m.Data = "call.blocked", data{
			EscalationID: c.EscalationID, DecisionID: c.DecisionID, AgentID: c.AgentID, SessionID: c.SessionID, ActionType: c.ActionType,
			Findings: c.Findings[:min(len(c.Findings), findingsMaxCount)],
		}
		m.Text = fmt.Sprintf("The agent %s called %s. %s", value.Quote(c.AgentID), value.Quote(c.ActionType), n.Reasoning)
		if c.EscalationID != "" {
			m.Type, m.Text = "escalation.opened", m.Text+"\nIt waits for a person: writ escalations show "+c.EscalationID
		}
	}
	m.Data.Workspace, m.Text = name, forSlack.Replace("["+name+"] "+m.Text)
	return json.Marshal(&m)
}
