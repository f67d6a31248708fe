package trace

import (
	"cmp"
	"errors"
	"net/url"
	"strings"
)

// settings say where spans go. The SDK reads the other variables itself.
type settings struct{ protocol, endpoint string }

const (
	httpProtobuf = "http/protobuf"
	httpJSON     = "http/json"
	grpc         = "grpc"
)

// readSettings returns no endpoint unless one is asked for, where the SDK would fall back on
// localhost. Its errors quote no variable, since an address may hold a secret.
func readSettings(getenv func(string) string) (s settings, err error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	exporter, whole, base := strings.ToLower(get("OTEL_TRACES_EXPORTER")), get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), get("OTEL_EXPORTER_OTLP_ENDPOINT")
	if strings.EqualFold(get("OTEL_SDK_DISABLED"), "true") || exporter == "none" || cmp.Or(exporter, whole, base) == "" {
		return settings{}, nil
	} else if exporter != "" && exporter != "otlp" {
		return settings{}, errors.New("OTEL_TRACES_EXPORTER must be otlp or none")
	}

	// inForce names the variable for traces alone if it is set, and else the general one.
	inForce := func(setting string) string {
		if own := "OTEL_EXPORTER_OTLP_TRACES_" + setting; get(own) != "" {
			return own
		}
		return "OTEL_EXPORTER_OTLP_" + setting
	}
	usual := "http://localhost:4318"
	switch s.protocol = strings.ToLower(cmp.Or(get(inForce("PROTOCOL")), httpProtobuf)); s.protocol {
	case httpProtobuf, httpJSON:
	case grpc:
		usual = "http://localhost:4317"
	default:
		return settings{}, errors.New(inForce("PROTOCOL") + " must be http/protobuf, http/json or grpc")
	}

	address, err := url.Parse(cmp.Or(whole, base, usual))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return settings{}, errors.New(inForce("ENDPOINT") + " must look like " + usual)
	} else if address.User != nil || address.RawQuery != "" { // the exporters would drop them without a word
		return settings{}, errors.New(inForce("ENDPOINT") + " cannot hold a password or a query: put a key in OTEL_EXPORTER_OTLP_HEADERS")
	}
	if whole == "" && s.protocol != grpc {
		address = address.JoinPath("v1/traces")
	}
	s.endpoint = address.String()
	return s, nil
}
