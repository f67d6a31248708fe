package mcp

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/internal/limit"
)

// A mirror is an argument that a schema, with x-mcp-header, wants repeated in a header. The value
// comes from the arguments that were judged, and never from the client's own headers.
type mirror struct {
	header string
	path   []string
}

func mirrorsOf(schema jsontext.Value, path []string) (all []mirror) {
	keywords := members(schema)
	if name := text(keywords["x-mcp-header"]); name != "" && path != nil {
		all = append(all, mirror{"Mcp-Param-" + name, path})
	}
	if len(path) < limit.CallMaxLevels {
		for name, property := range members(keywords["properties"]) {
			all = append(all, mirrorsOf(property, append(slices.Clip(path), name))...)
		}
	}
	return all
}

func (l *link) mirror(params []byte) http.Header {
	call, header := members(params), http.Header{}
	l.mu.Lock()
	mirrors := l.mirrored[text(call["name"])]
	l.mu.Unlock()
	for _, m := range mirrors {
		argument := call["arguments"]
		for _, key := range m.path {
			argument = members(argument)[key]
		}
		switch argument.Kind() {
		case '"':
			header.Set(m.header, headerText(text(argument)))
		case '0', 't', 'f':
			header.Set(m.header, string(argument))
		}
	}
	return header
}

func headerText(s string) string {
	const prefix, suffix = "=?base64?", "?="
	if strings.TrimSpace(s) != s || strings.HasPrefix(s, prefix) || strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return prefix + base64.StdEncoding.EncodeToString([]byte(s)) + suffix
	}
	return s
}
