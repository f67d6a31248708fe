package facts

import (
	"net/netip"
	"net/url"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/shell"
)

// sendTo notes a destination, which is "" if it is not spelt out.
func (r *reader) sendTo(host string) {
	if isLoopback(host) {
		r.loopback = append(r.loopback, host)
		return
	}
	r.Flags |= IsEgress
	r.Hosts = append(r.Hosts, host)
}

// request is for an address that a web client is given, with or without a scheme.
func (r *reader) request(address string) {
	if len(address) < 5 || !strings.EqualFold(address[:5], "file:") {
		r.sendTo(hostOf(address))
	} else if u, err := url.Parse(address); err == nil {
		r.read(u.Path)
	} else {
		r.read(address[5:])
	}
}

// sendToURL notes the host of an argument that is a remote URL, alone or after = or @.
func (r *reader) sendToURL(arg string) bool {
	i := strings.Index(arg, "://")
	switch {
	case i >= 0 && !strings.HasSuffix(arg[:i], "file") && !strings.HasSuffix(arg[:i], "unix"):
		r.sendTo(hostOf("x" + arg[i:]))
	case strings.HasPrefix(arg, "git@") && strings.Contains(arg, ":"):
		r.sendTo(hostOf(arg))
	default:
		return false
	}
	return true
}

// hostOf returns the host in a URL or in user@host:port, or "" if there is no telling.
func hostOf(address string) string {
	if scheme, rest, ok := strings.Cut(address, "://"); ok && !strings.ContainsAny(scheme, "/?#@:") {
		address = rest
	}
	if end := strings.IndexAny(address, "/?#"); end >= 0 {
		address = address[:end]
	}
	if strings.Contains(address, `\`) { // clients disagree on where such a host ends
		return ""
	}
	host := address[strings.LastIndexByte(address, '@')+1:]
	if inside, ok := strings.CutPrefix(host, "["); ok {
		host, _, _ = strings.Cut(inside, "]")
	} else if host != "::1" {
		host, _, _ = strings.Cut(host, ":")
	}
	if !shell.Spelt(host) || strings.ContainsAny(host, "{}[]*%$,; \t\n") {
		return ""
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

// remoteHost reads a URL or the host:path of scp, rsync and git. It returns false for a local path.
func remoteHost(name string) (string, bool) {
	before, after, ok := strings.Cut(name, ":")
	switch {
	case !ok || before == "" || before == "file" || strings.Contains(before, "/"):
		return "", false
	case strings.HasPrefix(after, "//") || strings.Contains(before, "["):
		return hostOf(name), true
	}
	return hostOf(before), true
}

func isLoopback(host string) bool {
	if host == "localhost" || strings.HasSuffix(host, ".localhost") || host == "127.1" {
		return true
	}
	address, err := netip.ParseAddr(host)
	return err == nil && (address.Unmap().IsLoopback() || address.IsUnspecified())
}
