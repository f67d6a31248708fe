package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"github.com/writ-ledger/writ/internal/disk"
)

// Backends say where a workspace's ledger and projection are. The zero value is the embedded default.
// No address is kept, since one may hold a password.
type Backends struct {
	Kafka      bool `json:"kafka"`
	ClickHouse bool `json:"clickhouse"`
}

// String names the flags that go with b.
func (b Backends) String() string {
	switch {
	case b.Kafka && b.ClickHouse:
		return "--kafka and --clickhouse"
	case b.Kafka:
		return "--kafka but not --clickhouse"
	case b.ClickHouse:
		return "--clickhouse but not --kafka"
	}
	return "neither --kafka nor --clickhouse"
}

type backendsFile struct {
	Version int `json:"v"`
	Backends
}

func (w Workspace) backendsPath() string { return filepath.Join(string(w), "backends.json") }

// Backends returns those that were last set.
func (w Workspace) Backends() (Backends, error) {
	data, err := os.ReadFile(w.backendsPath())
	if errors.Is(err, fs.ErrNotExist) {
		return Backends{}, nil
	}
	var found backendsFile
	if err == nil {
		err = json.Unmarshal(data, &found)
	}
	if err == nil && found.Version != layoutVersion {
		err = fmt.Errorf("it has format %d: upgrade Writ", found.Version)
	}
	if err != nil {
		return Backends{}, fmt.Errorf("reading %s: %w", w.backendsPath(), disk.Advise(err))
	}
	return found.Backends, nil
}

// SetBackends is durable when it returns.
func (w Workspace) SetBackends(b Backends) error {
	data, _ := json.Marshal(backendsFile{layoutVersion, b})
	return locked(string(w), func() error { return replace(w.backendsPath(), append(data, '\n'), true) })
}

// Use marks the workspace as open until release. Any number of processes may use it at once, unless
// one does so alone.
func (w Workspace) Use(alone bool) (release func() error, err error) {
	lock := flock.New(filepath.Join(string(w), ".use"))
	try, refusal := lock.TryRLock, "the workspace is being migrated: try again when that has finished"
	if alone {
		try, refusal = lock.TryLock, "another process has the workspace open: stop it first"
	}
	if got, err := try(); err != nil {
		return nil, disk.Advise(err)
	} else if !got {
		return nil, errors.New(refusal)
	}
	return lock.Unlock, nil
}
