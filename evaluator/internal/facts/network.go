package facts

import (
	"path"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/shell"
)

// A client is a program whose operands are addresses. Each field but the last lists options.
type client struct {
	valued   words // that take a value, besides those below
	via      words // whose value is another address that is reached
	diverted words // whose value sends it where the text does not say
	data     words // whose value may name a file after @
	input    words // whose value is a file that is read
	output   words // whose value is a file that is written
	single   bool  // only the first operand is an address
}

func clientOf(program string) (client, bool) {
	switch program {
	case "curl":
		return client{
			valued: "-X -A -e -u -m -w -r -C -E -U -y -Y -z -b --request --user-agent --referer --user --max-time --connect-timeout --write-out" +
				" --range --retry --retry-delay --retry-max-time --max-redirs --cookie --cert --key --cacert --capath --data-raw --form-string" +
				" --noproxy --oauth2-bearer --limit-rate --output-dir --proto --interface --unix-socket --max-filesize --netrc-file --aws-sigv4",
			via:      "--url -x --proxy --preproxy --socks4 --socks4a --socks5 --socks5-hostname --doh-url",
			diverted: "--connect-to --resolve -K --config --dns-servers",
			data:     "-d -F -H --data --data-binary --data-ascii --data-urlencode --json --form --header --url-query --variable",
			input:    "-T --upload-file", output: "-o -D -c --output --dump-header --cookie-jar",
		}, true
	case "wget", "aria2c":
		return client{
			valued:   "-t -T -w -U -P -l --tries --timeout --wait --header --user-agent --post-data --body-data --method --user --password --directory-prefix",
			diverted: "-i -e --input-file --execute --config", input: "--post-file --body-file", output: "-O -o -a --output-document --output-file",
		}, true
	case "http", "https", "xh", "xhs":
		return client{valued: "-a -A -p --auth --print --timeout --session --verify", diverted: "--proxy", output: "-o --output", single: true}, true
	case "invoke-webrequest", "invoke-restmethod", "iwr", "irm":
		return client{valued: "-Method -Body -Headers -ContentType", via: "-Uri -Proxy", input: "-InFile", output: "-OutFile"}, true
	case "ssh", "mosh", "sftp", "ssh-copy-id":
		return client{valued: "-b -B -c -D -e -E -i -I -l -m -o -O -p -P -Q -S -w", via: "-J -W", diverted: "-F -L -R", single: true}, true
	case "nc", "ncat", "netcat", "telnet", "ftp", "lftp", "tftp":
		return client{valued: "-w -p -s -i -q -e -c -X -G --exec --sh-exec", via: "-x --proxy", single: true}, true
	case "ping", "ping6", "traceroute", "mtr", "whois", "ssh-keyscan":
		return client{valued: "-c -i -I -m -p -s -t -T -w -W", via: "-h"}, true
	case "dig", "nslookup", "host", "drill":
		return client{valued: "-t -p -c", via: "-q -x", diverted: "-f"}, true
	case "grpcurl", "websocat", "lynx", "w3m", "ab", "hey", "wrk":
		return client{valued: "-n -c -d -t -H -X -m -z -proto -import-path", single: true}, true
	}
	return client{}, false
}

// network reads a program that is there to reach other machines, and reports whether it is one.
func (r *reader) network(program string, args []string, input string) bool {
	switch c, ok := clientOf(program); {
	case ok:
		r.client(program, c, args, input)
	case program == "scp":
		r.transfer(shell.Split(args, "-c -F -i -J -l -o -P -S"))
	case program == "rsync":
		r.transfer(shell.Split(args, "-e -f --rsh --filter --exclude --include --exclude-from --files-from --port"))
	case program == "socat":
		each(shell.Split(args, "-T -t -b").Operands, r.socket)
	case words("mail mailx sendmail mutt msmtp swaks ngrok cloudflared").Has(program):
		r.sendTo("")
		r.unknown(args)
	default:
		return false
	}
	return true
}

func (r *reader) client(program string, c client, args []string, input string) {
	split := shell.Split
	if program == "ssh" {
		split = shell.Leading
	}
	a := split(args, c.valued+" "+c.via+" "+c.diverted+" "+c.data+" "+c.input+" "+c.output)
	for _, o := range a.Options {
		switch {
		case c.via.Has(o.Name) && o.Value != "":
			r.request(o.Value)
		case c.diverted.Has(o.Name) || o.Name == "-o" && c.output == "" && divertsSSH(o.Value):
			r.sendTo("")
		case c.input.Has(o.Name):
			r.read(o.Value)
		case c.output.Has(o.Name):
			r.write(o.Value)
		case c.data.Has(o.Name):
			r.attachment(o.Value, words("-F --form --data-urlencode --url-query --variable").Has(o.Name))
		}
	}
	addresses := a.Operands
	switch program {
	case "curl", "wget":
		if a.Has("--unix-socket") {
			return
		}
		r.raise(WritesFile, program == "curl" && a.Has("-O --remote-name") || program == "wget" && !a.Has("-O --output-document --spider"))
		for _, name := range [...]string{"http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
			if proxy, _ := r.sh.Variable(name); proxy != "" {
				r.sendTo(hostOf(proxy))
			}
		}
	case "http", "https", "xh", "xhs":
		if words("GET POST PUT PATCH DELETE HEAD OPTIONS").Has(strings.ToUpper(a.Operand(0))) {
			addresses = a.From(1)
		}
		each(a.From(1), func(item string) { r.attachment(item, true) })
		if len(addresses) > 0 && strings.HasPrefix(addresses[0], ":") {
			addresses = []string{"localhost"}
		}
	case "ssh":
		if a.Has("-G") {
			return
		} else if isLoopback(hostOf(a.Operand(0))) {
			r.sh.Exec([]string{"sh", "-c", strings.Join(a.From(1), " ")}, input)
		}
	case "nc", "ncat", "netcat":
		if a.Has("-U") {
			return
		} else if a.Has("-l --listen") && (len(addresses) < 2 || addresses[0] == "0.0.0.0") {
			addresses = []string{""} // whoever connects
		}
	}
	for i, address := range addresses {
		isQueryWord := program == "dig" && (strings.HasPrefix(address, "+") || words("A AAAA MX TXT NS CNAME SOA ANY").Has(address))
		if (i == 0 || !c.single) && !isQueryWord {
			r.request(address)
		}
	}
}

// attachment reads the file in @file or, if it may be named, in name@file, name=@file and name=<file.
func (r *reader) attachment(text string, named bool) {
	if i := strings.IndexAny(text, "@<"); i == 0 && text[0] == '@' || named && i > 0 && !strings.Contains(text[:i-1], "=") {
		name, _, _ := strings.Cut(text[i+1:], ";")
		r.read(r.expand(strings.Trim(name, `"`)))
	}
}

func divertsSSH(option string) bool {
	return hasPrefix(strings.ToLower(option), "proxy hostname")
}

// transfer reads scp and rsync, whose last operand is the target.
func (r *reader) transfer(a shell.Args) {
	last := len(a.Operands) - 1
	deletes := a.Has("--del --delete --delete-before --delete-during --delete-delay --delete-after --delete-excluded") && !a.Has("-n --dry-run")
	for i, name := range a.Operands {
		host, isRemote := remoteHost(name)
		switch {
		case isRemote || i == last && shell.IsUnknown(name):
			r.sendTo(host)
		case i < last:
			r.readTree(name)
		case i > 0:
			for _, source := range a.Operands[:last] {
				source = source[strings.LastIndexByte(source, ':')+1:]
				if strings.HasSuffix(source, "/") {
					source = "."
				}
				if deletes && r.sh.Spend(len(name)) {
					r.remove(name+"/"+path.Base(source)+"/*", true)
				}
				r.land(source, name, last > 1 || strings.HasSuffix(name, "/") || path.Base(name) == ".")
			}
		}
	}
	r.raise(IsDestructive, deletes)
	for _, o := range a.Options {
		if o.Name == "-J" && o.Value != "" || o.Name == "-o" && divertsSSH(o.Value) {
			r.sendTo("")
		}
	}
}

// socket reads one of socat's addresses.
func (r *reader) socket(address string) {
	address, _, _ = strings.Cut(address, ",")
	kind, rest, _ := strings.Cut(address, ":")
	switch kind = strings.ToLower(kind); {
	case !shell.Spelt(kind) || hasPrefix(kind, "socks proxy") || hasPrefix(kind, "tcp udp openssl ssl") && strings.Contains(kind, "-l"):
		r.sendTo("")
	case hasPrefix(kind, "tcp udp openssl ssl sctp"):
		r.sendTo(hostOf(rest))
	case rest == "":
		r.touch(address)
	case words("file open gopen").Has(kind):
		r.touch(rest)
	}
}
