package facts

import (
	"path"
	"strings"

	"github.com/writ-ledger/writ/internal/limit"
)

// within reports whether p is dir or lies beneath it.
func within(p, dir string) bool {
	return strings.HasPrefix(p, dir) && (len(p) == len(dir) || p[len(dir)] == '/')
}

func hasPrefix(s string, prefixes words) bool {
	for prefix := range strings.SplitSeq(string(prefixes), " ") {
		if prefix != "" && strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

// matches reports whether one part of a path, which may have wildcards, can stand for name.
func matches(part, name string) bool {
	if part == name {
		return true
	}
	if max(len(part), len(name)) > limit.NameMaxBytes || !strings.ContainsAny(part, "*?[") || strings.HasPrefix(name, ".") && part[0] != '.' {
		return false
	}
	ok, _ := path.Match(strings.ReplaceAll(part, "[!", "[^"), name)
	return ok
}

// endsIn reports whether the last parts of p match one of these paths.
func endsIn(p string, tails words) bool {
	for tail := range strings.SplitSeq(string(tails), " ") {
		for rest := p; ; {
			i, j := strings.LastIndexByte(rest, '/'), strings.LastIndexByte(tail, '/')
			if !matches(rest[i+1:], tail[j+1:]) || i < 0 && j >= 0 {
				break
			}
			if j < 0 {
				return true
			}
			rest, tail = rest[:i], tail[:j]
		}
	}
	return false
}
