package facts

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/shell"
)

// A service is a program with subcommands, of which some reach another machine.
type service struct {
	sends   words
	fetches words // from a source that is configured, unless a URL is given
	scripts words // a project's script is taken to send if its name begins with one of these
	groups  words // that may stand before a subcommand; * is any
	depth   int   // if not 0, it sends unless one of this many words fetches, or the first is a setting
}

func serviceOf(program string) (service, bool) {
	const queries = "list ls view show status get describe logs diff"
	switch program {
	case "npm", "pnpm", "yarn", "bun", "deno", "lerna", "changeset", "jsr", "vsce", "ovsx", "turbo":
		return service{
			sends: "unpublish deprecate login adduser", fetches: "install i ci add update up upgrade view info pack",
			scripts: "publish deploy release", groups: "run run-script task npm recursive workspace workspaces foreach",
		}, true
	case "make", "just", "task", "rake", "mvn", "mvnw", "gradle", "gradlew":
		return service{scripts: "publish deploy release push", groups: "*"}, true
	case "cargo", "pip", "pipx", "uv", "poetry", "pdm", "hatch", "flit", "twine", "maturin", "gem", "bundle", "composer", "conda", "brew",
		"nuget", "mix", "dart", "flutter", "pod", "hg":
		return service{
			sends:   "publish upload push yank login hex.publish",
			fetches: "install add download sync require tap pull clone", groups: "pip tool pub trunk +stable +nightly",
		}, true
	case "dotnet":
		return service{sends: "push", groups: "nuget"}, true
	case "docker", "podman", "nerdctl", "buildah", "docker-compose", "oras", "crane", "skopeo":
		return service{sends: "push login copy", fetches: "build bake import", groups: "image manifest buildx compose"}, true
	case "helm", "terraform", "tofu", "pulumi", "cdk", "sam", "serverless", "wrangler", "firebase", "netlify", "supabase":
		return service{
			sends:   "push install upgrade apply destroy up deploy publish put",
			fetches: "add pull", groups: "repo pages secret db functions",
		}, true
	case "gh", "glab":
		return service{fetches: queries + " checks checkout clone watch download search", depth: 2}, true
	case "kubectl", "oc":
		return service{fetches: queries + " top explain wait cluster-info kustomize", depth: 1}, true
	case "aws", "gsutil", "rclone", "s3cmd", "heroku", "fly", "flyctl", "vercel", "railway", "hf", "huggingface-cli":
		return service{fetches: queries + " whoami download get-caller-identity", depth: 2}, true
	case "gcloud", "az", "doctl", "azcopy", "bq":
		return service{fetches: queries, depth: 4}, true
	}
	return service{}, false
}

const (
	settings  words = "config configure completion version alias dev build"
	endpoints words = "--registry --repository-url --publish-url --endpoint-url --host --server --source --index"
	// Options that may stand before a subcommand, or hold prose.
	serviceValued = endpoints + " -C -F -R -b -f -n --prefix --workspace --filter --cwd --dir --loglevel --namespace --context --kubeconfig" +
		" --profile --region --project --repo --hostname --file --tag --title --body --message --build-arg --label"
)

func (r *reader) service(program string, args []string) {
	s, ok := serviceOf(program)
	if !ok {
		return
	}
	valued := serviceValued
	if program == "npm" {
		valued += " -w"
	}
	a := shell.Split(args, valued)
	sends, fetches := s.does(a.Operands)
	if sends && onlySeemsToSend(program, a, args) {
		sends, fetches = false, true
	}
	switch {
	case a.Has("--help") || a.Has("--dry-run --dryrun") || s.scripts != "" && slices.Contains(a.Operands, "--dry-run") || program == "make" && a.Has("-n"):
	case sends || fetches && a.Has("--push"):
		r.sendTo(s.destination(a))
	case fetches:
		r.query(program, a)
	}
}

// onlySeemsToSend knows the queries and local commands that a subcommand's name does not tell.
func onlySeemsToSend(program string, a shell.Args, args []string) bool {
	switch program + " " + a.Operand(0) {
	case "gh api", "glab api":
		a = shell.Split(args, "-X --method -f -F -H -q -t -p --jq --template --header")
		method, given := a.Value("-X --method")
		_, fields := a.Value("-f -F --field --raw-field")
		return !a.Has("--input") && (strings.EqualFold(method, "GET") || !given && !fields)
	case "kubectl rollout", "oc rollout":
		return words("status history").Has(a.Operand(1))
	case "kubectl port-forward", "oc port-forward":
		return !a.Has("--address")
	case "kubectl exec", "oc exec":
		i := slices.Index(args, "--") + 1
		return 0 < i && i < len(args) && words("cat head tail ls").Has(args[i])
	case "pnpm deploy": // it copies a package to a folder
		return true
	}
	return false
}

// query is for a command that sends nothing, unless it names a source other than the configured one.
func (r *reader) query(program string, a shell.Args) {
	each(a.Operands, func(arg string) { r.sendToURL(arg) })
	for _, o := range a.Options {
		if !words("--build-arg --label").Has(o.Name) {
			r.sendToURL(o.Value)
		}
	}
	if program != "gh" && program != "glab" {
		return
	}
	host, _ := r.setting(a, "--hostname", "GH_HOST")
	repo, _ := r.setting(a, "-R --repo", "GH_REPO")
	if first, rest, _ := strings.Cut(repo, "/"); strings.Contains(first, ".") && strings.Contains(rest, "/") {
		host = first
	}
	if host != "" && !words("github.com gitlab.com").Has(host) {
		r.sendTo(hostOf(host))
	}
}

// does finds the subcommand among the operands.
func (s service) does(operands []string) (sends, fetches bool) {
	if s.depth > 0 {
		fetches = slices.ContainsFunc(operands[:min(s.depth, len(operands))], func(word string) bool {
			return s.fetches.Has(word) || word == "help" || hasPrefix(word, "list- describe-")
		})
		return !fetches && (len(operands) == 0 || !settings.Has(operands[0])), fetches
	}
	for i, word := range operands {
		switch {
		case s.sends.Has(word) || s.isScript(word):
			return true, false
		case s.fetches.Has(word):
			return false, true
		case s.groups != "*" && !s.groups.Has(word) && (i == 0 || operands[i-1] != "workspace"):
			return false, false
		}
	}
	return false, false
}

func (s service) isScript(name string) bool {
	name = strings.ReplaceAll(name, ":", "-")
	first, rest, _ := strings.Cut(name, "-")
	return s.scripts.Has(first) && !hasWord(rest, "dry dryrun check test local build notes")
}

// destination returns the host that an option or the name of an image spells out, or "".
func (s service) destination(a shell.Args) string {
	if endpoint, _ := a.Value(endpoints); strings.Contains(endpoint, "://") {
		return hostOf(endpoint)
	}
	if s.groups.Has("image") && len(a.Operands) == 2 && a.Operand(0) == "push" {
		if registry, _, ok := strings.Cut(a.Operand(1), "/"); ok && (strings.ContainsAny(registry, ".:") || registry == "localhost") {
			return hostOf(registry)
		}
	}
	return ""
}

// connect reads the programs that stay on this machine unless they are given another.
func (r *reader) connect(program string, args []string) {
	switch program {
	case "open", "xdg-open":
		each(args, func(arg string) { r.sendToURL(arg) })
	case "openssl":
		if a := shell.Split(args, "-connect -proxy"); a.Operand(0) == "s_client" {
			address, _ := a.Value("-connect -proxy")
			r.sendTo(hostOf(address))
		}
	case "psql", "pg_dump", "pg_restore", "mysql", "mariadb", "mysqldump", "redis-cli", "mongosh", "clickhouse-client":
		a := shell.Split(args, "-h --host -c -e -f -d -U -u --eval --command")
		variable := ""
		if hasPrefix(program, "psql pg_") {
			variable = "PGHOST"
		} else if hasPrefix(program, "mysql mariadb") {
			variable = "MYSQL_HOST"
		}
		host, named := r.setting(a, "-h --host", variable)
		url, _ := a.Value("-d -u")
		if !r.sendToURL(url) && !r.sendToURL(a.Operand(0)) && !named && shell.IsUnknown(a.Operand(0)) {
			r.sendTo("")
		}
		if named && !strings.HasPrefix(host, "/") {
			r.sendTo(hostOf(host))
		}
	}
}
