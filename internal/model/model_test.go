package model_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/modeltest"
)

const key = "sk-test-0123456789"

var request = model.Request{Name: "n", Schema: model.Object(model.Number.Named("n")), Messages: []model.Message{{Role: "user", Content: "hello"}}, MaxTokens: 9}

func clientOf(t *testing.T, wait time.Duration, script ...modeltest.Reply) (*model.Client, *modeltest.Endpoint) {
	e := modeltest.Start(t, script...)
	c, err := model.New(model.Settings{URL: e.URL + "/", Name: "tiny", Key: key, Wait: wait})
	if err != nil {
		t.Fatal(err)
	}
	return c, e
}

func TestARequestAsksForStructuredOutput(t *testing.T) {
	c, e := clientOf(t, 0, modeltest.Says("```json\n{\"n\": 9007199254740993}\n```"))
	reply, err := c.Complete(t.Context(), request)
	if err != nil || reply.Get("n").Text != "9007199254740993" {
		t.Fatalf("got %v, %v", reply, err)
	}
	heard := e.Heard()[0]
	if heard.Path != "/v1/chat/completions" || heard.Authorization != "Bearer "+key {
		t.Errorf("it heard %+v", heard)
	}
	for _, want := range []string{`"model":"tiny"`, `"max_tokens":9`, `"temperature":0`, `"strict":true`, `"schema":` + string(request.Schema)} {
		if !strings.Contains(heard.Body, want) {
			t.Errorf("%s lacks %s", heard.Body, want)
		}
	}
}

func TestEveryFailureHasACauseAndHidesTheKey(t *testing.T) {
	elsewhere := modeltest.Start(t, modeltest.Says("{}"))
	t.Cleanup(func() {
		if len(elsewhere.Heard()) > 0 {
			t.Error("a redirect was followed")
		}
	})
	for name, c := range map[string]struct {
		reply modeltest.Reply
		cause model.Cause
		tries int
		says  string
	}{
		"hangs":           {modeltest.Hangs, model.TimedOut, 1, "no reply within"},
		"429 for good":    {modeltest.Status(429, `{"error":{"message":"slow down, `+key+`"}}`), model.RateLimited, limit.ModelMaxTries, "slow down, [key]"},
		"429 for an hour": {modeltest.Status(429, "", "Retry-After", "3600"), model.RateLimited, 1, "429"},
		"503":             {modeltest.Status(503, "<html>"), model.Refused, limit.ModelMaxTries, "503"},
		"401":             {modeltest.Status(401, `{"error":"bad key `+key+`"}`), model.Refused, 1, "WRIT_MODEL_KEY"},
		"400":             {modeltest.Status(400, `{"error":"no\u001b[2J"}`), model.Refused, 1, `"no\x1b[2J"`},
		"redirect":        {modeltest.Status(307, "", "Location", elsewhere.URL), model.Refused, 1, "307"},
		"out of tokens":   {modeltest.Ends(`{"n":1}`, "length"), model.Truncated, 1, "cut short"},
		"broken off":      {modeltest.Status(200, `{"choi`, "Content-Length", "900"), model.Truncated, 1, "broke off"},
		"filtered":        {modeltest.Ends(`{"n":1}`, "content_filter"), model.Refused, 1, "declined"},
		"no completion":   {modeltest.Status(200, `{"choices":[]}`), model.Malformed, 1, "no chat completion"},
		"prose":           {modeltest.Says("Sure!"), model.Malformed, 1, "not JSON"},
		"a repeated key":  {modeltest.Says(`{"n":1,"n":2}`), model.Malformed, 1, "not JSON"},
		"a list":          {modeltest.Says("[]"), model.Malformed, 1, "not an object"},
		"the key":         {modeltest.Says(`{"n":"` + key + `"}`), model.Refused, 1, "holds the endpoint's key"},
		"endless":         {modeltest.Says(strings.Repeat(" ", limit.ModelReplyMaxBytes)), model.TooLarge, 1, "1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wait := time.Minute
			if c.cause == model.TimedOut {
				wait = time.Second
			}
			client, e := clientOf(t, wait, c.reply)
			_, err := client.Complete(t.Context(), request)
			if err == nil || model.CauseOf(err) != c.cause || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), key) || len(e.Heard()) != c.tries {
				t.Errorf("got %v (%s) after %d tries", err, model.CauseOf(err), len(e.Heard()))
			}
		})
	}
}

func TestARequestThatIsPutOffIsSentAgain(t *testing.T) {
	c, _ := clientOf(t, 0, modeltest.Status(429, "", "Retry-After", "1"), modeltest.Says("{}"))
	began := time.Now()
	if _, err := c.Complete(t.Context(), request); err != nil || time.Since(began) < time.Second {
		t.Errorf("got %v after %s", err, time.Since(began))
	}
}

func TestParametersThatAModelRefusesAreSentOtherwise(t *testing.T) {
	c, e := clientOf(t, 0, modeltest.Status(400, `{"error":{"param":"max_tokens"}}`), modeltest.Status(400, `{"error":{"param":"temperature"}}`), modeltest.Says("{}"))
	if _, err := c.Complete(t.Context(), request); err != nil {
		t.Fatal(err)
	}
	if body := e.Heard()[2].Body; strings.Contains(body, "temperature") || !strings.Contains(body, `"max_completion_tokens":9`) {
		t.Errorf("it heard %s", body)
	}
}

func TestACallerThatLeavesIsNoFailureOfTheModel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c, _ := clientOf(t, 0, func(w http.ResponseWriter, r *http.Request, h modeltest.Heard) {
		cancel()
		modeltest.Hangs(w, r, h)
	})
	if _, err := c.Complete(ctx, request); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnOpinionIsTwoValuesInRange(t *testing.T) {
	for reply, want := range map[string]string{
		`{"violates":true,"confidence":0.07}`: "0.07", `{"violates":true,"confidence":0.4111111111111111}`: "0.42", `{"violates":true,"confidence":0}`: "0",
		`{"violates":true,"confidence":95}`: "", `{"violates":"false","confidence":1}`: "", `{"violates":false}`: "", `{"violates":false,"confidence":1e999}`: "",
	} {
		c, _ := clientOf(t, 0, modeltest.Says(reply))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		got, err := c.Judge(ctx, "rule", "{}")
		if cancel(); want == "" && model.CauseOf(err) != model.Malformed || want != "" && (err != nil || !got.Violates || got.Confidence.String() != want) {
			t.Errorf("%s gave %v, %v", reply, got, err)
		}
	}
}

func TestSettings(t *testing.T) {
	c, err := model.New(model.Settings{Name: "tiny", Key: key})
	if _, asking := c.Complete(t.Context(), request); c != nil || err != nil || model.CauseOf(asking) != model.NoModel {
		t.Errorf("without a URL: %v, %v, %v", c, err, asking)
	}
	const address = "http://model.invalid/v1" // New connects to nothing
	for want, s := range map[string]model.Settings{
		"no http or https": {URL: "model.invalid/" + key, Name: "m"},
		"a password":       {URL: "http://u:" + key + "@model.invalid", Name: "m"},
		"--model-name":     {URL: address},
		"no header":        {URL: address, Name: "m", Key: key + "\nX: y"},
		"--guard-timeout":  {URL: address, Name: "m", GuardWait: time.Minute},
	} {
		if _, err := model.New(s); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), key) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
