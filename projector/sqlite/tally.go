package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/writ-ledger/writ/events"
)

// tallySteps are those that a span can have. Each has tallies of its own, so that a span reads one for each step.
var tallySteps = [...]time.Duration{time.Hour, 6 * time.Hour, 24 * time.Hour}

// The kinds of thing whose calls are counted.
const (
	agentKind = "agent"
	ruleKind  = "rule"
)

// A name is an agent or a rule. The tallies know it by its number in tally_names.
type name struct{ kind, policyID, id string }

// namesOf returns those for which a call counts, each once.
func namesOf(r *events.Record, names []name) []name {
	names = append(names[:0], name{kind: agentKind, id: r.AgentID})
	for _, f := range r.Findings {
		if rule := (name{ruleKind, f.PolicyID, f.RuleID}); !slices.Contains(names, rule) {
			names = append(names, rule)
		}
	}
	return names
}

// A tally is the calls of one step, by name and verdict. They are packed into sheets, since a row for
// each agent and step would take a hundred times as long to read. An import has tallies of its own,
// which are read once it has finished.
type tally struct {
	kind        string
	step, start int64 // in microseconds
	file        string
}

func tallyOf(r *events.Record, kind string, step time.Duration) tally {
	return tally{kind, step.Microseconds(), int64(stepAt(r.Time, step)), r.Import}
}

// stepAt returns the start of the step that holds t.
func stepAt(t events.Time, step time.Duration) events.Time {
	length := events.Time(step.Microseconds())
	return t - (t%length+length)%length
}

type sheetKey struct {
	tally
	sheet int64
}

// A stroke is one call of one name, in a sheet.
type stroke struct {
	place   uint16
	verdict events.Verdict
}

func addToTallies(ctx context.Context, tx *sql.Tx, calls []events.Record) error {
	if len(calls) == 0 {
		return nil
	}
	strokes, err := strokesOf(ctx, tx, calls)
	if err != nil {
		return err
	}
	read, err := tx.PrepareContext(ctx, `SELECT counts FROM tallies WHERE (kind, step, start, import, sheet) = (?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer read.Close()
	write, err := tx.PrepareContext(ctx, `INSERT INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET total = excluded.total, counts = excluded.counts`)
	if err != nil {
		return err
	}
	defer write.Close()
	counts := new(sheet)
	for k, added := range strokes {
		var stored []byte
		if err := read.QueryRowContext(ctx, k.kind, k.step, k.start, k.file, k.sheet).Scan(&stored); err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		clear(counts[:])
		if _, err := counts.add(stored); err != nil {
			return err
		}
		for _, s := range added {
			counts[s.place][s.verdict]++
		}
		stored, total := counts.encode()
		if _, err := write.ExecContext(ctx, k.kind, k.step, k.start, k.file, k.sheet, total, stored); err != nil {
			return err
		}
	}
	return nil
}

// strokesOf gives a number to each name that has none.
func strokesOf(ctx context.Context, tx *sql.Tx, calls []events.Record) (map[sheetKey][]stroke, error) {
	find, err := tx.PrepareContext(ctx, `SELECT number FROM tally_names WHERE (kind, policy_id, id) = (?, ?, ?)`)
	if err != nil {
		return nil, err
	}
	defer find.Close()
	strokes, numbers := map[sheetKey][]stroke{}, map[name]int64{}
	var names []name
	for i := range calls {
		r := &calls[i]
		names = namesOf(r, names)
		for _, n := range names {
			number, known := numbers[n]
			if !known {
				err := find.QueryRowContext(ctx, n.kind, n.policyID, n.id).Scan(&number)
				if errors.Is(err, sql.ErrNoRows) {
					err = tx.QueryRowContext(ctx, `INSERT INTO tally_names VALUES (NULL, ?, ?, ?) RETURNING number`, n.kind, n.policyID, n.id).Scan(&number)
				}
				if err != nil {
					return nil, err
				}
				numbers[n] = number
			}
			for _, step := range tallySteps {
				k := sheetKey{tallyOf(r, n.kind, step), number / sheetMaxNames}
				strokes[k] = append(strokes[k], stroke{uint16(uint64(number) % sheetMaxNames), r.Decision})
			}
		}
	}
	return strokes, nil
}
