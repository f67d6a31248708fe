package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"os"
	"runtime/pprof"
	"strings"
	"time"

	driver "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ballast"
	"github.com/writ-ledger/writ/internal/sieve"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/projector/clickhouse"
	"github.com/writ-ledger/writ/schemas"
	"github.com/writ-ledger/writ/vault"
)

const (
	// Each reading of the warehouse is a process of its own, which this word asks for.
	readWord = "read-warehouse"

	// The ways to read it.
	bareScan  = "bare scan"
	everyTool = "backtest, 102 rules on all 20 tools"
	oneTool   = "backtest, 5 rules on one tool"

	warehouseRules = 100
)

// warehouse fills the projection directly: the calls pass through no ledger, and have no sealed lines.
func (b *bench) warehouse() (err error) {
	if b.clickhouse == "" {
		fmt.Println("Warehouse: not run, for want of -clickhouse")
		return nil
	}
	address, err := url.Parse(b.clickhouse)
	if err != nil {
		return errors.New("the DSN is not a URL")
	}
	address.Path = "bench_" + strings.ToLower(rand.Text())
	server, err := dial(b.clickhouse)
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, server.Exec(context.Background(), "DROP DATABASE IF EXISTS "+address.Path+" SYNC"), server.Close())
	}()
	stopped, err := fillWarehouse(address.String(), b.warehouseCalls)
	if err == nil { // so that no merge runs beside one reading and not the other
		err = server.Exec(context.Background(), "SYSTEM STOP MERGES "+address.Path+".call_rows")
	}
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}

	ways := []string{bareScan, everyTool, oneTool}
	seconds, peak := map[string]series{}, map[string]series{}
	for range min(b.rounds, 3) {
		for _, way := range ways {
			c, got, err := measure(self, readWord, address.String(), way)
			if err != nil {
				return errors.New(strings.ReplaceAll(err.Error(), address.String(), "DSN"))
			}
			if want := fmt.Sprint(b.warehouseCalls, stopped[way]); got != want {
				return fmt.Errorf("%s: the calls read and stopped are %s, not %s", way, got, want)
			}
			seconds[way], peak[way] = append(seconds[way], c.seconds), append(peak[way], c.mebibytes*(1<<20)/1e6)
		}
	}
	fmt.Printf("Warehouse, %d calls written straight to ClickHouse (each backtest stops exactly the calls that break a rule)\n", b.warehouseCalls)
	for _, way := range ways {
		fmt.Printf("  %-46s %6.2f s, %.0f MB\n", way, seconds[way].median(), peak[way].median())
		if way != bareScan {
			atLeast("  its speed against the bare scan's", seconds[bareScan].over(seconds[way]), map[string]float64{everyTool: 0.5, oneTool: 3}[way])
			atMost("  its peak memory against 256 MB", peak[way].over(series{256, 256, 256}), 1)
		}
	}
	return nil
}

func dial(dsn string) (driver.Conn, error) {
	options, err := driver.ParseDSN(dsn)
	if err != nil {
		return nil, err
	}
	return driver.Open(options)
}

// fillWarehouse writes allowed calls, one a second, and returns how many each way of reading should stop.
func fillWarehouse(dsn string, calls int) (stopped map[string]int, err error) {
	ctx := context.Background()
	store, err := clickhouse.Open(ctx, dsn, "default")
	if err != nil {
		return nil, err
	}
	defer store.Close()
	const runCalls = 100_000
	w, random, stopped := withRules(warehouseRules), newRandom(), map[string]int{}
	start := events.TimeOf(time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC))
	for first := 0; first < calls; first += runCalls {
		var rows projector.Rows
		end := min(first+runCalls, calls)
		for i := first; i < end; i++ {
			c := w.next(random)
			if c.blocked {
				if stopped[everyTool]++; c.tool == "tool_0" {
					stopped[oneTool]++
				}
			}
			rows.Calls = append(rows.Calls, events.Record{
				Call: events.Call{AgentID: c.agent, SessionID: c.session, ActionType: c.tool, Payload: []byte("{" + c.fields() + "}")},
				Seq:  int64(2*i + 1), DecisionID: rand.Text(), Time: start.Add(time.Duration(i) * time.Second), Decision: events.Allow, WentAhead: true,
			})
		}
		if err := store.Write(ctx, int64(2*first), &rows, vault.Head{Size: int64(2 * end)}); err != nil {
			return nil, err
		}
	}
	return stopped, nil
}

// readWarehouse prints how many calls it read, and how many of them it would have stopped. If
// BENCH_PROFILE names a folder, it leaves a CPU profile there.
func readWarehouse(args []string) error {
	dsn, way := args[0], args[1]
	if folder := os.Getenv("BENCH_PROFILE"); folder != "" {
		file, err := os.Create(folder + "/" + way + ".pprof")
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	defer ballast.Hold()() // as `writ backtest` does; the bare scan gains from it too
	switch way {
	case bareScan:
		return scanWarehouse(dsn)
	case oneTool:
		return replayWarehouse(dsn, withRules(rulesPerTool).mandate())
	}
	return replayWarehouse(dsn, withRules(warehouseRules).mandate()+limits)
}

func scanWarehouse(dsn string) error {
	conn, err := dial(dsn)
	if err != nil {
		return err
	}
	defer conn.Close()
	rows, err := conn.Query(context.Background(), `SELECT seq, decision_id, micros, agent_id, session_id, action_type, verdict, went_ahead, import, findings, payload
		FROM call_rows WHERE workspace = 'default' ORDER BY workspace, generation, micros, seq SETTINGS max_block_size = 4096`)
	if err != nil {
		return err
	}
	defer rows.Close()
	var number int64
	var small uint8
	var text string
	targets, count := []any{&number, &text, &number, &text, &text, &text, &small, &small, &text, &text, &text}, 0
	for ; rows.Next(); count++ {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
	}
	fmt.Println(count, 0)
	return rows.Err()
}

type sifter interface {
	Sift(context.Context, projector.Filter, sieve.Sieve) ([]sieve.Settled, iter.Seq2[*events.Record, error], error)
}

// replayWarehouse does what `writ backtest` does once the projection has reached the ledger's head.
func replayWarehouse(dsn, mandate string) error {
	tools, _, err := schemas.Read("tools.json", []byte(withRules(warehouseRules).schemas()), "")
	if err != nil {
		return err
	}
	registry := schemas.Registry{}
	for _, tool := range tools {
		registry.Put(tool)
	}
	draft, _, err := evaluator.Compile("draft.yaml", []byte(mandate), registry)
	if err != nil {
		return err
	}
	ctx := context.Background()
	store, err := clickhouse.Open(ctx, dsn, "default")
	if err != nil {
		return err
	}
	defer store.Close()
	options := backtest.Options{Workspace: "default", Drafts: []*evaluator.Policy{draft}}
	var calls iter.Seq2[*events.Record, error]
	if options.Settled, calls, err = store.(sifter).Sift(ctx, projector.Filter{}, options.Sieve()); err != nil {
		return err
	}
	report, err := backtest.Run(options, func(_, _ events.Time) iter.Seq2[*events.Record, error] { return calls })
	if err == nil {
		fmt.Println(report.Replayed, report.Stricter)
	}
	return err
}
