//go:build stack

package intake_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/segmentio/kafka-go"

	"github.com/writ-ledger/writ/internal/broker"
	"github.com/writ-ledger/writ/internal/cli"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/stacktest"
)

// With BE_WRIT set, the test binary is Writ.
func TestMain(m *testing.M) {
	if os.Getenv("BE_WRIT") != "" {
		os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}))
	}
	m.Run()
}

// A rig is a workspace on Kafka, in which the agents may ping a number of times in all.
type rig struct {
	*testing.T
	cluster                  broker.Cluster
	client                   *broker.Client
	admin                    *kafka.Client
	name, data               string
	actions, decisions, dead string
}

func newRig(t *testing.T, pings int) *rig {
	t.Parallel()
	name := stacktest.Workspace()
	r := &rig{T: t, cluster: stacktest.Kafka(t), name: name, data: t.TempDir(), actions: "writ.actions." + name, decisions: "writ.decisions." + name, dead: "writ.dead." + name}
	var err error
	r.client, err = broker.Dial(r.cluster, r.actions, r.decisions, r.dead)
	ledgertest.Must(t, err)
	r.admin = &kafka.Client{Addr: kafka.TCP(r.cluster.Brokers...), Transport: &kafka.Transport{}}
	t.Cleanup(func() {
		r.client.Close()
		r.deleteTopics(r.actions, r.decisions, r.dead, "writ.ledger."+name)
	})
	r.writ(fmt.Sprintf(`{id: pace, rules: [{type: sequence, decision: block, conditions:
  {mode: velocity, match_action_types: [ping], max_count: %d, window_seconds: 3600, scope: workspace}}]}`, pings), "ratify", "-", "--yes")
	return r
}

func (r *rig) deleteTopics(topics ...string) {
	_, err := r.admin.DeleteTopics(context.Background(), &kafka.DeleteTopicsRequest{Topics: topics})
	ledgertest.Must(r, err)
}

func (r *rig) command(args ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = []string{"BE_WRIT=1", "WRIT_DATA=" + r.data, "WRIT_WORKSPACE=" + r.name, "WRIT_KAFKA=" + strings.Join(r.cluster.Brokers, ",")}
	return cmd
}

func (r *rig) run(cmd *exec.Cmd, input string) string {
	r.Helper()
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		r.Fatalf("%v: %v\n%s%s", cmd.Args, err, out, &stderr)
	}
	return string(out)
}

func (r *rig) writ(input string, args ...string) string {
	r.Helper()
	return r.run(r.command(args...), input)
}

// A server is `writ serve`, whose intake has made its topics.
type server struct {
	*exec.Cmd
	log string
}

func (r *rig) serve(args ...string) *server {
	r.Helper()
	log, err := os.CreateTemp(r.TempDir(), "log")
	ledgertest.Must(r, err)
	defer log.Close()
	s := &server{r.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...), log.Name()}
	s.Stderr = log
	ledgertest.Must(r, s.Start())
	r.Cleanup(func() {
		if s.kill(); r.Failed() {
			r.Log(s.said())
		}
	})
	for _, topic := range []string{r.actions, r.decisions, r.dead} {
		r.until("the topic "+topic, func() bool { n, _ := r.client.Partitions(r.Context(), topic); return n > 0 })
	}
	return s
}

func (s *server) kill() { _, _ = s.Process.Kill(), s.Wait() }

func (s *server) said() string {
	data, _ := os.ReadFile(s.log)
	return string(data)
}

func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(90 * time.Second); !holds(); <-ticker.C {
		if time.Now().After(deadline) {
			r.Fatalf("still waiting for %s", what)
		}
	}
}

// kcat is a producer that is not ours.
func (r *rig) kcat(args ...string) *exec.Cmd {
	return exec.Command("kcat", append([]string{"-P", "-b", r.cluster.Brokers[0], "-t", r.actions}, args...)...)
}

func (r *rig) end(topic string) int64 {
	end, _ := r.client.End(r.Context(), topic, 0) // those who wait ask again
	return end
}

// A reply is an answer or a dead letter.
type reply struct {
	OK         bool   `json:"ok"`
	Decision   string `json:"decision"`
	DecisionID string `json:"decision_id"`
	RequestID  string `json:"request_id"`
	Replayed   bool   `json:"replayed"`
	Error      struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
	Offset    int64  `json:"offset"`
	Record    string `json:"record"`
	Bytes     []byte `json:"record_base64"`
	Truncated bool   `json:"truncated"`

	key string
}

// await reads a topic until enough says that the replies so far will do.
func (r *rig) await(topic string, enough func([]reply) bool) (replies []reply) {
	r.Helper()
	var next int64
	r.until("replies in "+topic, func() bool {
		fetched, err := r.client.Fetch(r.Context(), broker.Fetch{Topic: topic, Offset: next, MaxBytes: 4 << 20, MaxWait: 100 * time.Millisecond})
		for _, record := range fetched.Records {
			replies = append(replies, reply{key: string(record.Key)})
			ledgertest.Must(r, json.Unmarshal(record.Value, &replies[len(replies)-1]))
		}
		if err == nil {
			next = fetched.Next
		}
		return enough(replies)
	})
	return replies
}

func atLeast(n int) func([]reply) bool { return func(all []reply) bool { return len(all) >= n } }

// pings are calls whose metadata tells them apart. They have no request id to hide a second decision.
func pings(n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, `{"agent":"a%d","tool":"ping","metadata":{"n":%d}}`+"\n", i%7, i)
	}
	return lines.String()
}

// sealed returns the verdict of each decision in the ledger, by its id.
func (r *rig) sealed() map[string]string {
	var table struct {
		Rows [][2]string `json:"rows"`
	}
	ledgertest.Must(r, json.Unmarshal([]byte(r.writ("", "query", "--json", "SELECT decision_id, decision FROM decisions")), &table))
	verdicts := map[string]string{}
	for _, row := range table.Rows {
		verdicts[row[0]] = row[1]
	}
	return verdicts
}
