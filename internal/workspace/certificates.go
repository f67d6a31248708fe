package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/trace"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/vault"
)

// A MintRequest asks for the certificate of a finished task.
type MintRequest struct {
	TaskID    string `json:"task_id"`
	CharterID string `json:"charter_id,omitempty" jsonschema:"Needed only if several charters have a task of that id"`
	Plea
}

// Minted names a certificate.
type Minted struct {
	CertificateID string `json:"certificate_id"`
	TaskID        string `json:"task_id"`
	CharterID     string `json:"charter_id"`
	Calls         int    `json:"calls"`
	Degraded      bool   `json:"degraded"`
	Minted        bool   `json:"minted" jsonschema:"False if the task had this certificate already, and nothing has been added since"`
}

// Incomplete is the refusal of a certificate.
type Incomplete struct {
	error
	Missing []string
}

func (i *Incomplete) Unwrap() error { return i.error }

const shortfallsMaxShown = 10

func incomplete(task string, missing []string) error {
	text := strings.Join(missing[:min(len(missing), shortfallsMaxShown)], "; ")
	if len(missing) > shortfallsMaxShown {
		text += fmt.Sprintf("; and %d more", len(missing)-shortfallsMaxShown)
	}
	return &Incomplete{fault.Conflict.Errorf("the task %s cannot be certified: %s", value.Quote(task), text), missing}
}

// A task is one under one charter, as it stood at some moment.
type task struct {
	charter *evaluator.Policy
	seqs    []int64
}

func (r *MintRequest) find(tx *gate.Tx, c *Caller) (t task, err error) {
	for _, p := range tx.State.Policies() {
		if p.Retired || !p.IsCharter() || r.CharterID != "" && p.ID() != r.CharterID || c.AgentID != "" && p.Role(c.AgentID) == "" {
			continue
		}
		switch seqs := tx.State.Task(p.ID(), r.TaskID, tx.Time); {
		case seqs == nil:
		case t.charter != nil:
			return t, fault.Conflict.Errorf("the charters %s and %s each have a task %s: name one", value.Quote(t.charter.ID()), value.Quote(p.ID()), value.Quote(r.TaskID))
		case p.Paused:
			return t, fault.Conflict.Errorf("the charter %s is paused", value.Quote(p.ID()))
		case len(seqs) > limit.TaskMaxEvents:
			return t, fault.TooLarge.Errorf("the task has more than the limit of %d decisions and outcomes that one certificate can name", limit.TaskMaxEvents)
		default:
			t = task{p.Policy, seqs}
		}
	}
	if t.charter == nil {
		err = fault.NotFound.Errorf("no call of a task %s has gone ahead under a charter that is in force, in the last %.0f days", value.Quote(r.TaskID), limit.TaskMaxIdle.Hours()/24)
	}
	return t, err
}

// Mint seals a certificate if the task's evidence is complete, and otherwise says what it lacks.
func (w *Workspace) Mint(ctx context.Context, c *Caller, r MintRequest) (*Minted, error) {
	if err := cmp.Or(limit.CheckName("task_id", r.TaskID), r.check()); err != nil {
		return nil, err
	} else if r.Reason != "" && c.Role == Agent {
		return nil, fault.Forbidden.Errorf("only a person's key can justify a soft constraint that has failed")
	}
	spans := w.watch(trace.ParentOf(ctx))
	for tries := 0; ; tries++ {
		t, err := run(ctx, w, c, func(tx *gate.Tx) (task, error) { return r.find(tx, c) })
		if err != nil {
			return nil, err
		}
		d, err := w.gather(ctx, t.charter, r.TaskID, t.seqs)
		if err != nil {
			return nil, err
		} else if d.current != nil {
			return &Minted{d.current.ID, d.TaskID, d.CharterID, len(d.Calls), d.Degraded, false}, nil
		}
		minted, err := afterExpiries(ctx, w, c, func(tx *gate.Tx) (*Minted, error) { return d.seal(tx, c, t.seqs, r.Reason, spans) })
		if minted != nil || err != nil {
			spans.refused(t.charter, d, err)
			return minted, err
		} else if tries == mintMaxTries {
			return nil, fault.Conflict.Errorf("the task %s is still at work: mint its certificate once it has ended", value.Quote(r.TaskID))
		} else if err := w.fill(ctx, 0); err != nil {
			return nil, err
		}
	}
}

const mintMaxTries = 3

// seal returns nothing if the task has grown since the dossier was gathered, or history has yet to be read.
func (d *dossier) seal(tx *gate.Tx, c *Caller, seqs []int64, reason string, spans *watch) (*Minted, error) {
	gates, ready, err := tx.State.Finish(d.review, tx.Time)
	if err != nil || !ready || !slices.Equal(seqs, tx.State.Task(d.CharterID, d.TaskID, tx.Time)) {
		return nil, err
	}
	s := d.assess(gates)
	for _, text := range s.soft {
		if reason == "" {
			s.missing = append(s.missing, text+" (a person may mint all the same, with a reason)")
		}
	}
	if len(s.missing) > 0 {
		return nil, incomplete(d.TaskID, s.missing)
	}
	certificate := d.CertificateMinted
	if certificate.By = c.By; len(s.soft) > 0 {
		certificate.Justification = reason
	}
	sealed, err := tx.Append(&certificate)
	if err != nil {
		return nil, err
	}
	spans.minted(tx, &certificate)
	return &Minted{sealed.ID, d.TaskID, d.CharterID, len(d.Calls), d.Degraded, true}, nil
}

// Certificate proves one.
func (w *Workspace) Certificate(ctx context.Context, c *Caller, id string) (*vault.Certificate, error) {
	spans := w.watch(trace.ParentOf(ctx))
	head, store, err := w.projected(ctx, c)
	if err != nil {
		return nil, err
	}
	id = eventID(id)
	missing := fault.NotFound.Errorf("there is no certificate %s: `writ certificates mint` gives the id of a task's", value.Quote(id))
	seq, ok := events.SeqOf(id)
	if !ok || seq >= head.Size {
		return nil, missing
	}
	found, err := (&lookup{Workspace: w}).at(ctx, seq, 1)
	if err != nil {
		return nil, err
	} else if found[0].ID != id || found[0].Type != (*events.CertificateMinted)(nil).EventType() {
		return nil, missing
	}
	proof, err := w.Signer.Prove(head, &found[0], store.Tree(ctx))
	if spans.proved(ctx, w, c, &found[0], err == nil); err != nil {
		return nil, unproven(err)
	}
	return vault.NewCertificate(&found[0], proof, head.Rotations...)
}
