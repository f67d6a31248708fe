package mcp

import (
	"bufio"
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

const (
	methodInitialize = "initialize"
	methodCall       = "tools/call"
	methodList       = "tools/list"
	methodListen     = "subscriptions/listen"
	methodTaskResult = "tasks/result"
	methodCancelled  = "notifications/cancelled"
	methodProgress   = "notifications/progress"
	methodChanged    = "notifications/tools/list_changed"

	sessionlessRevision = "2026-07-28" // the first without initialize

	versionHeader = "Mcp-Protocol-Version"
	sessionHeader = "Mcp-Session-Id"
	eventStream   = "text/event-stream"
)

var (
	errTooLarge = fmt.Errorf("a message is larger than the limit of %d MiB", limit.MCPMessageMaxBytes/limit.MiB)
	errBatch    = errors.New("a JSON-RPC batch is not taken: send each message alone")
	errNotRPC   = errors.New("the message is not JSON-RPC 2.0")
)

func decode(data []byte) (jsonrpc.Message, error) {
	if jsontext.Value(data).Kind() == '[' && jsontext.Value(data).IsValid(lenient) {
		return nil, errBatch
	}
	message, err := jsonrpc.DecodeMessage(data)
	if response, ok := message.(*jsonrpc.Response); err != nil || ok && response.Result == nil && response.Error == nil {
		return nil, errNotRPC
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.Method == "" { // relayed, it would look like a response
		return nil, errNotRPC
	}
	return message, nil
}

// encode gives one line, without its end.
func encode(message jsonrpc.Message) []byte {
	if response, ok := message.(*jsonrpc.Response); ok && !response.ID.IsValid() { // the SDK would leave the id out
		return marshal(map[string]any{"jsonrpc": "2.0", "id": nil, "error": response.Error})
	}
	data, _ := jsonrpc.EncodeMessage(message) // its parts were all read or written as JSON
	return data
}

// readLine returns the next line that is not blank. After errTooLarge, the rest of that line is unread.
func readLine(from *bufio.Reader) (line []byte, err error) {
	for {
		part, err := from.ReadSlice('\n')
		if line = append(line, part...); len(line) > limit.MCPMessageMaxBytes {
			if err == nil {
				_ = from.UnreadByte()
			}
			return nil, errTooLarge
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			return line, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// lenient is for what is only relayed. What is judged is read strictly.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

func marshal(v any) []byte {
	data, _ := json.Marshal(v, lenient) // only ever given plain data
	return data
}

// members returns those of an object, and none of anything else.
func members(object []byte) (all map[string]jsontext.Value) {
	_ = json.Unmarshal(object, &all, lenient)
	return all
}

// text returns the content of a string, and "" for anything else.
func text(raw []byte) (s string) {
	if len(raw) > 0 {
		_ = json.Unmarshal(raw, &s, lenient)
	}
	return s
}

// idOf reads a request's id or a progress token. Anything else gives an id that is not valid.
func idOf(raw jsontext.Value) jsonrpc.ID {
	var id jsonrpc.ID
	switch raw.Kind() {
	case '"':
		id, _ = jsonrpc.MakeID(text(raw))
	case '0':
		id, _ = jsonrpc.MakeID(stdjson.Number(raw))
	}
	return id
}

// with returns the object with to at the path.
func with(object []byte, to any, path ...string) []byte {
	if len(path) == 0 {
		return marshal(to)
	}
	all := members(object)
	if all == nil {
		all = map[string]jsontext.Value{}
	}
	all[path[0]] = with(all[path[0]], to, path[1:]...)
	return marshal(all)
}

func metaOf(params []byte) map[string]jsontext.Value { return members(members(params)["_meta"]) }

func sessionless(meta map[string]jsontext.Value) bool {
	return text(meta[sdk.MetaKeyProtocolVersion]) >= sessionlessRevision
}

// passesFor reports whether a careless reader could take word for known, though it is another.
func passesFor(word, known string) bool {
	start, _, _ := strings.Cut(word, "\x00")
	return word != known && value.Fold(start) == known
}

func failure(code int64, cause error) *jsonrpc.Response {
	return &jsonrpc.Response{Error: &jsonrpc.Error{Code: code, Message: "Writ's gateway: " + cause.Error()}}
}

// unreadable answers what decode or readLine refused.
func unreadable(data []byte, cause error) *jsonrpc.Response {
	if data != nil && !jsontext.Value(data).IsValid(lenient) {
		return failure(jsonrpc.CodeParseError, cause)
	}
	response := failure(jsonrpc.CodeInvalidRequest, cause)
	if all := members(data); all["method"] != nil {
		response.ID = idOf(all["id"])
	}
	return response
}
