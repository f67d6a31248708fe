//go:build stack

package workspace

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	driver "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/projector/clickhouse"
)

// onClickHouse puts a workspace's projection in a database that is dropped after the test.
func onClickHouse(t *testing.T) func(*Config) {
	dsn := os.Getenv("WRIT_CLICKHOUSE")
	if dsn == "" {
		t.Fatal("set WRIT_CLICKHOUSE to the DSN of a ClickHouse server")
	}
	address := must(url.Parse(dsn))
	address.Path = "test_" + strings.ToLower(rand.Text())
	t.Cleanup(func() {
		conn := must(driver.Open(must(driver.ParseDSN(dsn))))
		defer conn.Close()
		if err := conn.Exec(context.Background(), "DROP DATABASE IF EXISTS "+address.Path+" SYNC"); err != nil {
			t.Error(err)
		}
	})
	return func(c *Config) {
		c.OpenStore = func(ctx context.Context) (projector.Store, error) {
			return clickhouse.Open(ctx, address.String(), c.Name)
		}
	}
}

func TestClickHouseGivesTheAnswersOfSQLite(t *testing.T) {
	s := newSite(t)
	embedded := s.start()
	s.live(embedded, 1)
	embedded.ratify(hideCards)
	embedded.all(refund("a0", "", 1), refund("a1", "", 1))
	shared := s.open(onClickHouse(t))
	for _, r := range []BacktestRequest{
		{Draft: draftOf(banCards)},
		{Draft: draftOf(strings.Replace(banCards, "rules:", "agents: [a0], rules:", 1))},
		{PolicyID: "desk"},
		{Draft: draftOf(capOf(50))},
		{Draft: draftOf(capOf(99)), Alone: true},
		{Draft: draftOf(strings.Replace(capOf(50), "rules:", "agents: [a0], rules:", 1))},
	} {
		same(t, "a backtest", must(shared.Backtest(shared.ctx, owner, r)), must(embedded.Backtest(embedded.ctx, owner, r)))
	}
	for _, statement := range []string{
		"SELECT * FROM events ORDER BY seq", "SELECT * FROM decisions ORDER BY seq",
		"SELECT * FROM findings ORDER BY seq, policy_id, rule_id", "SELECT * FROM receipts ORDER BY seq",
	} {
		same(t, statement, must(shared.Query(shared.ctx, owner, statement)), must(embedded.Query(embedded.ctx, owner, statement)))
	}
	filter := DecisionFilter{AgentID: "a1", Limit: 7}
	page := must(shared.Decisions(shared.ctx, owner, filter))
	same(t, "a page", page, must(embedded.Decisions(embedded.ctx, owner, filter)))
	id := page.Decisions[6].DecisionID
	same(t, "a receipt", must(shared.Receipt(shared.ctx, owner, id)), must(embedded.Receipt(embedded.ctx, owner, id)))
}

func TestAnotherLedgersRowsGoOnlyWithARebuild(t *testing.T) {
	s, database := newSite(t), onClickHouse(t)
	first := s.start(database)
	first.all(refunds(5)...)
	must(first.Project(first.ctx, owner, false))
	first.stop()

	other := &site{t: t}
	other.folder.Path = t.TempDir()
	other.shelf = other.folder.Workspace("shop")
	must(other.folder.Create("shop"))
	second := other.start(database)
	second.all(refunds(2)...)
	refused(t, "a read", errOf(second.Decisions(second.ctx, owner, DecisionFilter{})), fault.Conflict)
	refused(t, "projecting", errOf(second.Project(second.ctx, owner, false)), fault.Conflict)
	must(second.Project(second.ctx, owner, true))
	same(t, "the calls", len(second.listed()), 2)
}
