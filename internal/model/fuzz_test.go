package model

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

func FuzzReply(f *testing.F) {
	const key = "sk-0123456789abcdef"
	for _, seed := range []string{`{"violates":true,"confidence":0.9}`, "```json\n{\"a\": [1]}\n```", `{"a":"` + key + `"}`, `{"a":1,"a":2}`, "Sure!"} {
		f.Add(fmt.Appendf(nil, `{"choices":[{"finish_reason":"stop","message":{"content":%q}}]}`, seed))
	}
	f.Add([]byte(`{"choices":[{"message":{"refusal":"Not with ` + key + `."}}]}`))
	f.Add([]byte(`{"error":{"message":"` + key + ` is spent","param":"max_tokens"}}`))
	c := &Client{settings: Settings{Key: key}}
	f.Fuzz(func(t *testing.T, body []byte) {
		said := c.refusal(&response{status: http.StatusBadRequest, body: body}, 1).Error()
		if reply, err := c.content(body); err != nil {
			if said += "\n" + err.Error(); CauseOf(err) == Unreachable {
				t.Fatalf("the error has no cause: %v", err)
			}
		} else if said += "\n" + string(reply.AppendJSON(nil)); !reply.Is(value.Object) || reply.Levels() > limit.ModelReplyMaxLevels {
			t.Fatalf("it takes %s", reply.AppendJSON(nil))
		}
		if strings.Contains(said, key) {
			t.Fatalf("the key is repeated: %s", said)
		}
	})
}
