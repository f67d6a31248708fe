package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// A shop is a data folder in which all agents share a limit on refunds.
type shop struct {
	t         *testing.T
	data, key string
	client    *http.Client
}

const shopClients = 64

func openShop(t *testing.T, most int) *shop {
	t.Parallel()
	s := &shop{t: t, data: t.TempDir(), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: shopClients}}}
	s.run(fmt.Sprintf(`{id: pace, rules: [{type: sequence, decision: block,
  conditions: {mode: velocity, match_action_types: [refund], max_count: %d, window_seconds: 86400, scope: workspace}}]}`, most), "ratify", "-", "--yes")
	s.key = strings.TrimSpace(s.run("", "keys", "create", "--role", "agent"))
	return s
}

func (s *shop) run(input string, args ...string) string {
	var stderr strings.Builder
	cmd := writCommand(s.data, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		s.t.Errorf("writ %s: %v\n%s", args, err, stderr.String())
	}
	return string(output)
}

func (s *shop) serve() *serverProcess {
	server, err := startServer(s.data)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { server.end(os.Kill) })
	return server
}

func refundCall(agent int, requestID string) string {
	return fmt.Sprintf(`{"agent":"till-%d","tool":"refund","request_id":%q}`, agent, requestID) + "\n"
}

type shopAnswer struct {
	Decision string
	ID       string `json:"decision_id"`
}

func (s *shop) ask(server *serverProcess, call string) (answer shopAnswer, err error) {
	request, _ := http.NewRequestWithContext(s.t.Context(), http.MethodPost, server.url+"/v1/enforce/intercept", strings.NewReader(call))
	request.Header.Set("X-API-Key", s.key)
	response, err := s.client.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return answer, fmt.Errorf("%s: %s (%w)", response.Status, body, err)
	}
	return answer, json.Unmarshal(body, &answer)
}

// A tally holds the verdicts that clients have received, by decision.
type tally struct {
	mu       sync.Mutex
	verdicts map[string]string
}

func (t *tally) add(answer shopAnswer) (count int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.verdicts == nil {
		t.verdicts = map[string]string{}
	}
	t.verdicts[answer.ID] = answer.Decision
	return len(t.verdicts)
}

// race has every client make its calls, taking the servers in turn.
func (s *shop) race(received *tally, calls int, servers ...*serverProcess) {
	var clients sync.WaitGroup
	for client := range shopClients {
		clients.Go(func() {
			for n := range calls {
				answer, err := s.ask(servers[(client+n)%len(servers)], refundCall(client, ""))
				if err != nil {
					s.t.Error(err)
					return
				}
				received.add(answer)
			}
		})
	}
	clients.Wait()
}

// audit checks that the ledger verifies and holds every answer, and returns what it counts.
func (s *shop) audit(received *tally) (decisions, allows int) {
	s.t.Helper()
	s.run("", "verify")
	var table struct{ Rows [][2]string }
	if err := json.Unmarshal([]byte(s.run("", "query", "--json", "SELECT decision_id, decision FROM decisions")), &table); err != nil {
		s.t.Fatal(err)
	}
	recorded := map[string]string{}
	for _, row := range table.Rows {
		if recorded[row[0]] = row[1]; row[1] == "allow" {
			allows++
		}
	}
	for id, verdict := range received.verdicts {
		if recorded[id] != verdict {
			s.t.Errorf("a client was told %s in decision %s, and the ledger has %q", verdict, id, recorded[id])
		}
	}
	return len(recorded), allows
}

func (s *shop) expectExactly(received *tally, decisions, allows int) {
	s.t.Helper()
	if gotDecisions, gotAllows := s.audit(received); gotDecisions != decisions || len(received.verdicts) != decisions || gotAllows != allows {
		s.t.Errorf("%d answers, and %d decisions with %d allows; want %d with %d", len(received.verdicts), gotDecisions, gotAllows, decisions, allows)
	}
}

func TestRacingClientsGetExactlyTheLimit(t *testing.T) {
	s, received := openShop(t, 100), new(tally)
	s.race(received, 5, s.serve())
	s.expectExactly(received, 5*shopClients, 100)
}

func TestProcessesOnOneFolderShareTheLimit(t *testing.T) {
	s, received := openShop(t, 100), new(tally)
	first, second := s.serve(), s.serve()
	var commands sync.WaitGroup
	for agent := range 3 {
		commands.Go(func() {
			for line := range strings.Lines(s.run(strings.Repeat(refundCall(agent, ""), 20), "decide")) {
				var answer shopAnswer
				if err := json.Unmarshal([]byte(line), &answer); err != nil {
					t.Error(err)
				}
				received.add(answer)
			}
		})
	}
	s.race(received, 4, first, second)
	commands.Wait()
	s.expectExactly(received, 4*shopClients+60, 100)
}

// load has every client call until the server ends, which signal brings about after so many answers.
// It returns the exit status, and each client's call that got no answer.
func (s *shop) load(received *tally, answers int, signal os.Signal) (status int, unanswered []string) {
	server := s.serve()
	unanswered = make([]string, shopClients)
	var signalled atomic.Bool
	var clients sync.WaitGroup
	for client := range shopClients {
		clients.Go(func() {
			for n := 0; ; n++ {
				unanswered[client] = refundCall(client, fmt.Sprint(answers, "-", n))
				answer, err := s.ask(server, unanswered[client])
				if err != nil {
					if !signalled.Load() {
						s.t.Error(err)
					}
					return
				}
				if received.add(answer) >= answers && signalled.CompareAndSwap(false, true) {
					go server.end(signal)
				}
			}
		})
	}
	clients.Wait()
	s.client.CloseIdleConnections() // a stopping server waits for one that has yet to carry a request
	return server.end(signal), unanswered
}

func TestAKillLosesNoAnswerAndFreesNoBudget(t *testing.T) {
	const most = 600
	s, received := openShop(t, most), new(tally)
	var unanswered []string
	for _, answers := range []int{150, 400} {
		_, lost := s.load(received, answers, os.Kill)
		unanswered = append(unanswered, lost...)
		s.audit(received)
	}

	// Whether or not a lost call was decided before the kill, its retry leaves one decision.
	server := s.serve()
	for _, call := range unanswered {
		answer, err := s.ask(server, call)
		if err != nil {
			t.Fatal(err)
		}
		received.add(answer)
	}
	s.race(received, 4, server)
	s.expectExactly(received, len(received.verdicts), most)
}

func TestSIGTERMAnswersEveryCallThatItRecords(t *testing.T) {
	s, received := openShop(t, 100), new(tally)
	if status, _ := s.load(received, 150, syscall.SIGTERM); status != 0 {
		t.Errorf("the exit status is %d", status)
	}
	s.expectExactly(received, len(received.verdicts), 100)
}

func TestDecideAnswersAPipeLineByLine(t *testing.T) {
	cmd := writCommand(openShop(t, 1).data, "decide")
	calls, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	answers := bufio.NewReader(output)
	for _, step := range [][2]string{{refundCall(1, ""), `"decision":"allow"`}, {"no call\n", `"line":2`}, {refundCall(2, ""), `"decision":"block"`}} {
		_, _ = io.WriteString(calls, step[0])
		if answer, err := answers.ReadString('\n'); !strings.Contains(answer, step[1]) {
			t.Errorf("%s got %s, %v", step[0], answer, err)
		}
	}
	_ = calls.Close()
	if status := exitStatus(cmd.Wait()); status != 1 {
		t.Errorf("after a bad line the exit status is %d", status)
	}
}
