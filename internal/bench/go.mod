module github.com/writ-ledger/writ/internal/bench

go 1.26.0

require (
	github.com/cedar-policy/cedar-go v1.9.3
	github.com/writ-ledger/writ v0.0.0
)

require (
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/go-json-experiment/json v1.27.2 // indirect
	github.com/oklog/ulid/v2 v2.1.2 // indirect
	go.yaml.in/yaml/v4 v4.0.0 // indirect
	golang.org/x/exp v0.0.0-20220921023135-46d9e7742f1e // indirect
	golang.org/x/text v0.45.0 // indirect
)

replace github.com/writ-ledger/writ => ../..
