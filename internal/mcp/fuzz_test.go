package mcp

import (
	"bytes"
	"encoding/base64"
	stdjson "encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/net/http/httpguts"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// The other side must read a relayed message as the gateway did.
func FuzzMessage(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"refund","arguments":{"amount":1e2},"_meta":{"progressToken":"p"}}}`,
		"{\"jsonrpc\":\"2.0\",\n\"id\":\"a\",\"result\":{\"tools\":[\n]}}", `{"jsonrpc":"2.0","id":9007199254740993,"error":{"code":-32601,"message":"no"}}`,
		`{"jsonrpc":"2.0","method":"ping","Method":"tools/call"}`, `[{"jsonrpc":"2.0","method":"ping"}]`,
		"{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"code\":1,\"message\":\"\",\"data\":[\r\n]}}", `{"jsonrpc":"2.0","id":1,"method":""}`,
		`{"jsonrpc":"2.0","id":1e99,"method":"ping","method":"tools/call","params":null}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		message, err := decode(data)
		if err != nil {
			if reply := encode(unreadable(data, err)); members(reply)["error"] == nil {
				t.Fatalf("the refusal is %q", reply)
			}
			return
		}
		line := encode(message)
		if !stdjson.Valid(line) || bytes.ContainsAny(line, "\r\n") {
			t.Fatalf("it is relayed as %q", line)
		}
		if request, ok := message.(*jsonrpc.Request); ok {
			var careless struct{ Method string }
			again, err := decode(line)
			if err != nil || !bytes.Equal(encode(again), line) || stdjson.Unmarshal(line, &careless) != nil || careless.Method != request.Method {
				t.Fatalf("%q is relayed as %s: %v", request.Method, line, err)
			}
		}
	})
}

// encoding/json stands for a careless server: it matches keys in any case, and takes the last.
func FuzzCall(f *testing.F) {
	for _, seed := range []string{
		`{"name":"refund","arguments":{"amount":1e2,"note":"\u00e9"}}`, `{"name":"a","arguments":null,"_meta":{"traceparent":"x"}}`,
		`{"name":"a","Name":"b"}`, `{"name":"a","argument\u017f":{"x":1}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, params []byte) {
		c, err := readCall(params)
		if err != nil {
			return
		}
		var careless struct {
			Name      string
			Arguments map[string]stdjson.RawMessage
		}
		if err := stdjson.Unmarshal(params, &careless); err != nil || careless.Name != c.name.Text || len(careless.Arguments) != len(c.arguments.Items) {
			t.Fatalf("Writ judges %s, and a server runs %s: %v", c.params.Canonical(), careless, err)
		}
		for key, raw := range careless.Arguments {
			if run, err := value.Parse(raw, limit.CallMaxLevels); err != nil || !bytes.Equal(run.Canonical(), c.arguments.Get(key).Canonical()) {
				t.Fatalf("a server takes %q for %s", key, raw)
			}
		}
	})
}

func FuzzHeaderText(f *testing.F) {
	for _, seed := range []string{"eu-west", " padded", "a\r\nb: c", "é", "=?base64?YQ==?="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, argument string) {
		sent := headerText(argument)
		read := strings.TrimSpace(sent)
		if encoded, ok := strings.CutPrefix(read, "=?base64?"); ok {
			decoded, _ := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, "?="))
			read = string(decoded)
		}
		if read != argument || !httpguts.ValidHeaderFieldValue(sent) {
			t.Fatalf("it is sent as %q, and read as %q", sent, read)
		}
	})
}
