package hook

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/value"
)

// Names are compared as plain spells them.
var (
	writingTools = []string{"write", "edit", "multiedit", "notebookedit", "writefile", "editfile", "createfile"}
	pathKeys     = []string{"path", "filepath", "notebookpath", "relativepath", "targetfile", "filename", "file"}
	contentKeys  = []string{
		"content", "contents", "filetext", "filecontent", "text", "inserttext", "codeedit", "newcontent", "patch", "diff",
		"oldstring", "newstring", "oldstr", "newstr", "oldtext", "newtext", "oldsource", "newsource",
	}
	patchKeys    = []string{"command", "input", "patch"}
	patchHeaders = []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"}
)

// plain makes old_text and oldText the same name.
func plain(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// hideContents replaces the contents of files with their hashes. No list could name every MCP tool
// that writes files, so it also goes by shape: content that stands beside or below a path.
func hideContents(tool string, arguments *value.Value) {
	if i := strings.LastIndex(tool, "__"); i >= 0 { // mcp__server__tool
		tool = tool[i+2:]
	}
	if plain(tool) != "applypatch" {
		hideBelow(arguments, slices.Contains(writingTools, plain(tool)))
		return
	}
	for _, key := range patchKeys {
		replaceStrings(arguments.Get(key), outline)
	}
}

func hideBelow(v *value.Value, ofFile bool) {
	ofFile = ofFile || slices.ContainsFunc(v.Items, func(member value.Value) bool {
		return member.Is(value.String) && slices.Contains(pathKeys, plain(member.Key))
	})
	for i := range v.Items {
		switch member := &v.Items[i]; {
		case (member.Key == "patch" || member.Key == "input") && strings.HasPrefix(strings.TrimSpace(member.Text), "*** Begin Patch"):
			member.Text = outline(member.Text)
		case ofFile && slices.Contains(contentKeys, plain(member.Key)):
			replaceStrings(member, digest)
		default:
			hideBelow(member, ofFile)
		}
	}
}

func replaceStrings(v *value.Value, replace func(string) string) {
	if v.Is(value.String) {
		v.Text = replace(v.Text)
	} else if v != nil {
		for i := range v.Items {
			replaceStrings(&v.Items[i], replace)
		}
	}
}

func digest(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }

// outline keeps the lines of a patch that name its files, and ends with the hash of the whole.
func outline(patch string) string {
	var kept strings.Builder
	for line := range strings.Lines(patch) {
		trimmed := strings.TrimSpace(line) // Codex takes an indented header too
		names := slices.ContainsFunc(patchHeaders, func(header string) bool { return strings.HasPrefix(trimmed, header) })
		if names || strings.HasPrefix(line, "*** ") {
			kept.WriteString(trimmed + "\n")
		}
	}
	return kept.String() + digest(patch)
}
