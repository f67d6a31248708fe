package facts

import (
	"path"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/shell"
)

// Credentials, by the last parts of their paths, in lower case. Each begins with a dot or has a
// folder, so that `cat *` matches none.
const (
	secretFiles words = ".env .env.local .env.production .envrc .dev.vars .netrc .npmrc .pypirc .git-credentials .pgpass .my.cnf" +
		" .htpasswd .vault-token .s3cfg .boto .dockercfg .aws/credentials .kube/config .docker/config.json .config/gh/hosts.yml" +
		" .config/git/credentials .config/containers/auth.json .config/rclone/rclone.conf .cargo/credentials .cargo/credentials.toml" +
		" .gem/credentials .terraform.d/credentials.tfrc.json .claude/.credentials.json .codex/auth.json .writ/signing.key" +
		" .writ/hook/installed.json"
	secretNames words = "_netrc credentials.json application_default_credentials.json service-account.json service_account.json" +
		" secrets.json secrets.yaml secrets.yml secrets.toml"
	secretFolders words = ".ssh .aws .gnupg .kube .azure .password-store .config/gcloud .config/gh .writ/hook"

	// Any of these words in its name makes a file harmless.
	sampleWords words = "example examples sample template tmpl tpl dist default defaults schema md ts js mjs cjs py go"
	// These tell a certificate from a key, in the name of a .pem file.
	certificateWords words = "cert certs certificate crt csr ca cacert cacerts chain fullchain bundle dhparam"
	// A key beneath one of these is made for tests.
	fixtureFolders words = "testdata test-data test_data fixture fixtures __fixtures__ test-fixtures testfixtures"
)

// isSecret reports whether p is a usual credential file, or a pattern that is aimed at one.
func isSecret(p string) bool {
	p = strings.ToLower(p)
	dir, name := path.Split(p)
	stem, extension := strings.TrimSuffix(name, path.Ext(name)), path.Ext(strings.TrimRight(name, "*"))
	switch {
	case strings.HasPrefix(name, ".env") && (len(name) == 4 || strings.IndexByte(".-_*", name[4]) >= 0):
		return !hasWord(name, sampleWords)
	case extension == ".env":
		return !hasWord(name, sampleWords) && !words("process import.meta deno bun os system").Has(stem)
	case stem != "" && words(".pem .key .p12 .pfx .p8 .ppk .jks .keystore").Has(extension):
		return !isFixture(dir) && !hasWord(stem, "pub public pubkey") &&
			(extension != ".pem" || hasWord(stem, "key private") || !hasWord(stem, certificateWords))
	case hasPrefix(name, "id_rsa id_dsa id_ecdsa id_ed25519"):
		return !isFixture(dir) && !hasWord(name, "pub") && !hasWord(name, sampleWords)
	case strings.HasSuffix(dir, "/.ssh/") || dir == ".ssh/":
		return !hasWord(name, "pub sock") && !hasPrefix(name, "known_hosts config authorized_keys allowed_signers")
	case secretNames.Has(name):
		return !hasWord(path.Base(dir), "templates workflows")
	case p == "/etc/shadow" || strings.HasPrefix(p, "/run/secrets/") || strings.HasPrefix(p, "/proc/") && name == "environ",
		strings.HasSuffix(p, "/hook/installed.json"):
		return true
	case !strings.Contains(p, "/.") && !strings.HasPrefix(p, "."):
		return false
	}
	for _, folder := range [...]string{"/.config/gcloud/", "/.gnupg/", "/.azure/", "/.password-store/", "/.aws/sso/", "/.aws/cli/"} {
		if strings.Contains(p, folder) {
			return !words(".conf .yml .yaml .log").Has(extension)
		}
	}
	return endsIn(p, secretFiles)
}

func isFixture(dir string) bool {
	return slices.ContainsFunc(strings.Split(dir, "/"), fixtureFolders.Has)
}

// printsSecret reports whether a command prints a credential that its program keeps or can fetch.
func printsSecret(program string, args []string) bool {
	var commands string // how its operands begin, with commas between them
	var shows words     // options that make it print one
	switch program {
	case "gh", "glab":
		commands, shows = "auth token", "--show-token"
		if len(args) > 0 && args[0] == "auth" {
			shows += " -t"
		}
	case "git":
		commands = "credential fill"
	case "gcloud":
		commands = "auth print-,auth application-default print-,secrets versions access"
	case "az":
		commands = "account get-access-token,keyvault secret show"
	case "aws":
		commands = "configure export-credentials,configure get aws_secret,configure get aws_session,secretsmanager get-secret-value," +
			"sts get-session-token,ecr get-login-password"
		if slices.Contains(args, "ssm") {
			shows = "--with-decryption"
		}
	case "vault", "bao":
		commands = "kv get,read,print token"
	case "kubectl", "oc":
		a := shell.Split(args, serviceValued+" -o --output -l")
		format, _ := a.Value("-o --output")
		kinds, _, _ := strings.Cut(a.Operand(1), "/")
		return a.Operand(0) == "config" && a.Has("--raw --flatten") || a.Operand(0) == "get" && (a.Has("--template") || hasPrefix(format, "json yaml go-template")) &&
			slices.ContainsFunc(strings.Split(kinds, ","), words("secret secrets").Has)
	case "gpg", "gpg2":
		shows = "--export-secret-keys --export-secret-key --export-secret-subkeys"
	case "security":
		if len(args) > 0 && hasPrefix(args[0], "find-generic-password find-internet-password") {
			shows = "-w -g"
		}
	default:
		return false
	}
	a := shell.Split(args, serviceValued)
	given := strings.Join(a.Operands[:min(len(a.Operands), 4)], " ")
	return !a.Has("--help") && (a.Has(shows) || commands != "" && slices.ContainsFunc(strings.Split(commands, ","), func(command string) bool {
		return strings.HasPrefix(given, command)
	}))
}

// holdsSecrets reports whether p is a folder that is there for credentials.
func (r *reader) holdsSecrets(p string) bool {
	lower := strings.ToLower(p)
	return strings.Contains(p, ".") && (endsIn(lower, secretFolders) || endsIn(lower, ".docker .writ .config") && r.isHome(path.Dir(p)))
}

// hasWord reports whether one of these words stands in a file's name, between dots, dashes or underscores.
func hasWord(name string, set words) bool {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune(".-_*", r) }) {
		if set.Has(word) {
			return true
		}
	}
	return false
}
