// Package zone holds IANA's time zones, which are in the public domain. The standard library would
// prefer the machine's own, and two nodes, or an auditor's replay, could then disagree on the hour.
package zone

import (
	"archive/zip"
	_ "embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

//go:generate cp $GOROOT/lib/time/zoneinfo.zip .
//go:embed zoneinfo.zip
var database string

var open = sync.OnceValues(func() (*zip.Reader, error) {
	return zip.NewReader(strings.NewReader(database), int64(len(database)))
})

// Load finds a zone by its name, in any letter case.
func Load(name string) (*time.Location, error) {
	zones, err := open()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, file := range zones.File {
		names = append(names, file.Name)
	}
	find := func(is func(string) bool) string {
		if i := slices.IndexFunc(names, is); i >= 0 {
			return names[i]
		}
		return ""
	}
	wanted := value.Fold(name)
	found := find(func(n string) bool { return value.Fold(n) == wanted })
	if found == "" {
		hint := source.Suggest(name, names)
		if city := find(func(n string) bool { return strings.HasSuffix(value.Fold(n), "/"+strings.ReplaceAll(wanted, " ", "_")) }); city != "" {
			hint = "; did you mean " + value.Quote(city) + "?"
		} else if hint == "" || !strings.Contains(name, "/") { // what is near PST or UTC+2 is another time
			hint = `: name one such as "Europe/Berlin" or "UTC"`
		}
		return nil, fmt.Errorf("%s is no time zone%s", value.Quote(name), hint)
	}
	data, err := fs.ReadFile(zones, found)
	if err != nil {
		return nil, err
	}
	return time.LoadLocationFromTZData(found, data)
}
