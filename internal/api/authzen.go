package api

import (
	"cmp"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/authzen"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
)

// The default paths of the OpenID AuthZEN Authorization API 1.0.
const (
	evaluationPath  = "/access/v1/evaluation"
	evaluationsPath = "/access/v1/evaluations"
	discoveryPath   = "/.well-known/authzen-configuration"
)

const requestIDHeader = "X-Request-Id"

// accessRequest and accessRequests describe what the package authzen reads.
type (
	accessRequest struct {
		Subject  *accessEntity  `json:"subject,omitzero" jsonschema:"Required, here or as a default. Its id is the agent"`
		Action   *accessAction  `json:"action,omitzero" jsonschema:"Required, here or as a default"`
		Resource *accessEntity  `json:"resource,omitzero" jsonschema:"Required, here or as a default"`
		Context  map[string]any `json:"context,omitempty"`
	}
	accessRequests struct {
		accessRequest
		Evaluations []accessRequest `json:"evaluations,omitempty"`
		Options     struct {
			Semantic string `json:"evaluations_semantic,omitempty" jsonschema:"execute_all, the default; deny_on_first_deny; or permit_on_first_permit"`
		} `json:"options,omitzero"`
	}
	accessEntity struct {
		Type       string         `json:"type"`
		ID         string         `json:"id"`
		Properties map[string]any `json:"properties,omitempty"`
	}
	accessAction struct {
		Name       string         `json:"name" jsonschema:"The tool's name, or tools/call if the resource is the tool"`
		Properties map[string]any `json:"properties,omitempty" jsonschema:"The tool's arguments"`
	}
)

// An accessDecision is true only for allow.
type accessDecision struct {
	Decision bool `json:"decision"`
	Context  any  `json:"context" jsonschema:"The answer as intercept gives it, or an error with its status, code and message"`
}

// accessDecisions describes both replies of the route for several evaluations.
type accessDecisions struct {
	Evaluations []accessDecision `json:"evaluations,omitempty"`
	Decision    bool             `json:"decision,omitzero" jsonschema:"In place of evaluations, if the request had none"`
	Context     any              `json:"context,omitzero"`
}

func decisionOf(o *workspace.Outcome) accessDecision {
	if o.Err != nil {
		return accessDecision{false, object{"error": object{"status": accessStatusOf(o.Err), "code": fault.Of(o.Err), "message": o.Err.Error()}}}
	}
	return accessDecision{o.Decision == events.Allow, &o.Answer}
}

// accessStatusOf keeps to the four statuses that AuthZEN has.
func accessStatusOf(err error) int {
	switch status := StatusOf(err); status {
	case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden:
		return status
	case http.StatusRequestEntityTooLarge:
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

// writeAccessError writes the bare message that AuthZEN has for an error's body.
func writeAccessError(w http.ResponseWriter, err error) {
	status := accessStatusOf(err)
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", challenge)
	}
	http.Error(w, err.Error(), status)
}

// writeBare writes a reply without Writ's envelope.
func writeBare(w http.ResponseWriter, reply any) error {
	data, err := json.Marshal(reply, mendText, json.Deterministic(true))
	if err == nil {
		writeJSON(w, http.StatusOK, data)
	}
	return err
}

func (x *exchange) readAccess(maxBytes int64) ([]byte, error) {
	if media, _, _ := mime.ParseMediaType(x.Header.Get("Content-Type")); media != "application/json" {
		return nil, fault.Malformed.Errorf("send the request with Content-Type: application/json")
	}
	return x.readBody("the request", maxBytes)
}

func evaluation(x *exchange) error {
	body, err := x.readAccess(limit.CallMaxBytes)
	if err != nil {
		return err
	}
	return x.evaluateOne(authzen.ReadOne(body))
}

func (x *exchange) evaluateOne(call *events.Call, err error) error {
	if err != nil {
		return err
	}
	outcomes, err := x.decide(call)
	if err != nil {
		return err
	} else if outcomes[0].Err != nil {
		return outcomes[0].Err
	}
	return writeBare(x.w, decisionOf(&outcomes[0]))
}

func evaluations(x *exchange) error {
	body, err := x.readAccess(limit.BatchRequestMaxBytes)
	if err != nil {
		return err
	}
	batch, err := authzen.ReadMany(body)
	if err != nil {
		return err
	} else if len(batch.Items) == 0 {
		return x.evaluateOne(authzen.ReadOne(body))
	}
	// A decision is sealed and counted, so one that may be short-circuited waits for the one before it.
	step := 1
	if batch.Semantic == authzen.ExecuteAll {
		step = len(batch.Items)
	}
	var decisions []accessDecision
	for items := range slices.Chunk(batch.Items, step) {
		next, err := x.evaluateAll(items)
		if err != nil {
			return err
		}
		if decisions = append(decisions, next...); batch.Semantic.EndsAt(next[0].Decision) {
			break
		}
	}
	return writeBare(x.w, accessDecisions{Evaluations: decisions})
}

// evaluateAll denies an evaluation that cannot be decided, and decides the others.
func (x *exchange) evaluateAll(items []authzen.Item) ([]accessDecision, error) {
	decisions := make([]accessDecision, len(items))
	var calls []*events.Call
	var places []int
	for i, item := range items {
		if bound := x.caller.AgentID; item.Err == nil && bound != "" && bound != item.Call.AgentID { // Decide would refuse them all
			item.Err = fault.Forbidden.Errorf("this key may act only as the agent %s", value.Quote(bound))
		}
		if item.Err == nil {
			calls, places = append(calls, item.Call), append(places, i)
		} else {
			decisions[i] = decisionOf(&workspace.Outcome{Err: item.Err})
		}
	}
	outcomes, err := x.decide(calls...) // with no call, it still checks the key
	if err != nil {
		return nil, err
	}
	for i := range outcomes {
		decisions[places[i]] = decisionOf(&outcomes[i])
	}
	return decisions, nil
}

// discover gives the address that the client used, which is what AuthZEN has it check. The reply is
// never cached, so a client that lies about the address misleads only itself.
func discover(w http.ResponseWriter, r *http.Request) {
	first := func(header string) string {
		nearest, _, _ := strings.Cut(r.Header.Get(header), ",")
		return strings.TrimSpace(nearest)
	}
	base := "http://"
	if strings.EqualFold(first("X-Forwarded-Proto"), "https") {
		base = "https://"
	}
	base += cmp.Or(first("X-Forwarded-Host"), r.Host)
	_ = writeBare(w, object{"policy_decision_point": base, "access_evaluation_endpoint": base + evaluationPath, "access_evaluations_endpoint": base + evaluationsPath}) // strings cannot fail
}
