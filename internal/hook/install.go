package hook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An Installation is the hook in one settings file. Its paths are absolute.
type Installation struct {
	Client   Client `json:"client"`
	Settings string `json:"settings"`
	Binary   string `json:"binary"`
	Agent    string `json:"agent_id"`
	Mandate  string `json:"mandate,omitempty"`   // none when the server's admin keeps it
	PolicyID string `json:"policy_id,omitempty"` // as it was installed, whatever the file says now
	Route
	Fields map[string]string `json:"fields,omitempty"` // those of events.CharterFields that every call has
	Before Traces            `json:"before,omitzero"`
}

// A Route is the way to a workspace.
type Route struct {
	Workspace     string `json:"workspace"`
	Server        string `json:"server,omitempty"`
	APIKey        string `json:"api_key,omitempty"` // has the role agent
	SigningKey    string `json:"signing_key,omitempty"`
	Kafka         string `json:"kafka,omitempty"`
	KafkaTLS      bool   `json:"kafka_tls,omitzero"`
	KafkaCA       string `json:"kafka_ca,omitempty"`
	KafkaSASL     string `json:"kafka_sasl,omitempty"`
	KafkaUser     string `json:"kafka_user,omitempty"`
	KafkaPassword string `json:"kafka_password,omitempty"`
	ClickHouse    string `json:"clickhouse,omitempty"`

	// For semantic guards, where there is no server to ask the model.
	ModelURL    string `json:"model_url,omitempty"`
	ModelName   string `json:"model_name,omitempty"`
	ModelKey    string `json:"model_key,omitempty"`
	GuardWaitMS int64  `json:"guard_timeout_ms,omitzero"`
}

type installedFile struct {
	Version       int            `json:"v"`
	Installations []Installation `json:"installations"`
}

const (
	installedName    = "installed.json"
	installedVersion = 1
)

// Installed returns the installations, oldest first.
func (d Dir) Installed() ([]Installation, error) {
	path := d.path(installedName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var file installedFile
	if err := json.Unmarshal(data, &file); file.Version > installedVersion {
		return nil, fmt.Errorf("%s has format %d: upgrade Writ", path, file.Version)
	} else if err != nil || file.Version != installedVersion { // the error might quote a secret
		return nil, fmt.Errorf("%s is damaged: delete it, and run `writ hook install`", path)
	}
	return file.Installations, nil
}

func (d Dir) save(all []Installation) error {
	if len(all) == 0 {
		return os.Remove(d.path(installedName))
	}
	data, err := json.Marshal(installedFile{installedVersion, all}, jsontext.Multiline(true), json.Deterministic(true))
	if err != nil {
		return fmt.Errorf("writing %s: %w", d.path(installedName), err)
	}
	return replace(d.path(installedName), append(data, '\n'))
}

func indexOf(all []Installation, settings string) int {
	return slices.IndexFunc(all, func(in Installation) bool { return target(in.Settings) == target(settings) })
}

// Find returns the client's installation in a settings file or, given "", its newest. It returns nil
// if there is none.
func Find(all []Installation, c Client, settings string) *Installation {
	for i, in := range slices.Backward(all) {
		if in.Client == c && (settings == "" || in.Settings == settings || target(in.Settings) == target(settings)) {
			return &all[i]
		}
	}
	return nil
}

// Install records an installation and puts its entries in the settings, in place of any earlier ones.
func (d Dir) Install(ctx context.Context, in Installation) (changed bool, err error) {
	if err := os.MkdirAll(d.Data, 0o700); err != nil {
		return false, err
	}
	unlock, err := d.lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	old, err := d.Installed()
	if err != nil {
		return false, err
	}
	settings, err := ReadSettings(in.Settings)
	if err != nil {
		return false, err
	}
	all, i := slices.Clone(old), indexOf(old, in.Settings)
	if i < 0 {
		all, i = append(all, Installation{}), len(all)
	}
	if in.Before = all[i].Before; !settings.hasEntries() {
		in.Before = settings.traces()
	}
	all[i] = in
	// The record comes first: an entry without it would block every call.
	if changed = !reflect.DeepEqual(all, old); changed {
		if err := d.save(all); err != nil {
			return false, err
		}
	}
	if !settings.add(in.entries(d)) {
		return changed, nil
	}
	if err = settings.write(); err != nil && changed {
		err = errors.Join(err, d.save(old))
	}
	return true, err
}

// Uninstall takes Writ's entries out of a settings file, and forgets that installation. It needs no
// record of it, so that a broken data folder does not leave the agent blocked for good.
func (d Dir) Uninstall(ctx context.Context, path string) (changed bool, err error) {
	if unlock, err := d.lock(ctx); err == nil {
		defer unlock()
	}
	settings, err := ReadSettings(path)
	if err != nil {
		return false, err
	}
	all, _ := d.Installed()
	var before Traces
	i := indexOf(all, path)
	if i >= 0 {
		before = all[i].Before
	}
	if changed = settings.remove(before); changed {
		err = settings.write()
	}
	if err == nil && i >= 0 {
		return true, d.save(slices.Delete(all, i, i+1))
	}
	return changed, err
}
