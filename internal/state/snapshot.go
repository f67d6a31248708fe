package state

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/keyed"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
	"github.com/writ-ledger/writ/vault"
)

// snapshotFormat must rise with any change to what is saved or to how events are folded. A snapshot
// of another format is thrown away, and the ledger folded again.
const snapshotFormat = "writ snapshot 6\n"

// A snapshot holds only slices in a fixed order, so equal states give equal bytes.
type snapshot struct {
	Head        vault.Head
	Position    position
	Tools       []*Tool
	Policies    []savedPolicy
	Proposals   []*Proposal
	SecondKey   bool
	Agents      []*Agent
	Keys        []*Key
	Imports     []savedImport
	Intake      []savedPartition
	Sent        []savedEndpoint
	Requests    []byte
	Outcomes    []byte
	Escalations []*Escalation
	Closed      []string
	Counters    []byte
	Grants      []*Grant
	Tasks       []byte
}

type savedPolicy struct {
	Source []byte
	Saved  []byte
	Tools  []*schemas.Tool
	Standing
}

type savedImport struct {
	Hash string
	Import
}

type savedPartition struct {
	Number int
	Partition
}

type savedEndpoint struct {
	Endpoint string
	Before   int64
}

// Snapshot returns the state, which must be committed and stand at head. What is kept by key goes to
// pages, and the result refers to those. After an error, only a whole snapshot will do.
func (s *State) Snapshot(head vault.Head, pages *keyed.Writer) ([]byte, error) {
	now := s.Steady(s.Time)
	counters, err := s.memory.Save(now, pages.Whole, pages.Put)
	if err != nil {
		return nil, err
	}
	saved := snapshot{Head: head, Position: s.position, Tools: s.Tools(), Agents: s.Agents(), Keys: s.Keys(), Requests: s.requests.save(now, pages), Counters: counters}
	for p := range inOrder(s.policies) {
		saved.Policies = append(saved.Policies, savedPolicy{p.Source(), p.Save(), slices.Collect(inOrder(p.Tools())), p.Standing})
	}
	for _, hash := range slices.Sorted(maps.Keys(s.imports)) {
		saved.Imports = append(saved.Imports, savedImport{hash, s.imports[hash]})
	}
	for _, number := range slices.Sorted(maps.Keys(s.intake)) {
		saved.Intake = append(saved.Intake, savedPartition{number, s.intake[number]})
	}
	for _, endpoint := range slices.Sorted(maps.Keys(s.sent)) {
		saved.Sent = append(saved.Sent, savedEndpoint{endpoint, s.sent[endpoint]})
	}
	saved.Outcomes, saved.Escalations, saved.Closed = s.outcomes.save(now, pages), slices.Collect(inOrder(s.escalations.byID)), s.escalations.closed
	saved.Grants, saved.Tasks = s.Grants(), s.tasks.Save(pages.Whole, idle(now), pages.Put)
	saved.Proposals, saved.SecondKey = slices.Collect(inOrder(s.proposals)), s.secondKey
	s.filled = false
	data := bytes.NewBufferString(snapshotFormat)
	err = gob.NewEncoder(data).Encode(&saved)
	return data.Bytes(), cmp.Or(s.Damage(), err)
}

// Filled reports whether history was read into a counter since the last snapshot. That is worth a
// new one, however few events have passed.
func (s *State) Filled() bool { return s.filled }

// Damage returns why a page of the snapshot could not be had. The state then lacks a part, and
// nothing that it has said since the last check may be used.
func (s *State) Damage() error {
	if s.pages == nil {
		return nil
	}
	return s.pages.Err
}

// Restore reads a snapshot whose origin the caller has checked. Each page is read when it is first needed.
func Restore(data []byte, pages io.ReaderAt) (*State, vault.Head, error) {
	encoded, known := bytes.CutPrefix(data, []byte(snapshotFormat))
	if !known {
		return nil, vault.Head{}, fmt.Errorf("it does not have the format %q", snapshotFormat)
	}
	var saved snapshot
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&saved); err != nil {
		return nil, vault.Head{}, err
	}
	s := New(saved.Head.Workspace)
	s.position, s.secondKey, s.pages = saved.Position, saved.SecondKey, &keyed.Reader{From: pages}
	for _, tool := range saved.Tools {
		s.tools[value.Fold(tool.Current.Name)], s.toolBytes = tool, s.toolBytes+len(tool.Current.Schema)
	}
	for _, p := range saved.Policies {
		bound := schemas.Registry{}
		for _, tool := range p.Tools {
			bound.Put(tool)
		}
		compiled, err := evaluator.Restore(p.Source, p.Saved, bound)
		if err != nil {
			return nil, vault.Head{}, err
		}
		s.policies[slot(compiled.ID(), compiled.Shadow())] = &Policy{compiled, p.Standing}
	}
	for _, p := range saved.Proposals {
		s.proposals[slot(p.PolicyID, p.Shadow)] = p
	}
	for _, a := range saved.Agents {
		s.agents[a.ID] = a
		s.enrol(a.ID, a)
	}
	for _, key := range saved.Keys {
		s.keys[key.Hash] = key
	}
	for _, p := range saved.Intake {
		s.intake[p.Number] = p.Partition
	}
	for _, i := range saved.Imports {
		s.imports[i.Hash] = i.Import
	}
	for _, e := range saved.Sent {
		s.sent[e.Endpoint] = e.Before
	}
	for _, e := range saved.Escalations {
		s.keepEscalation(e)
	}
	for _, g := range saved.Grants {
		s.grants[grantKey(g.AgentID, g.TaskID)] = g
	}
	s.tasks.Restore(saved.Tasks, s.pages.Get)
	s.escalations.closed = saved.Closed
	s.requests.restore(saved.Requests, s.pages)
	s.outcomes.restore(saved.Outcomes, s.pages)
	s.memory.Skew(s.Steady(0))
	s.enforce()
	if err := s.memory.Restore(saved.Counters, s.pages.Get); err != nil {
		return nil, vault.Head{}, err
	}
	return s, saved.Head, s.Commit()
}
