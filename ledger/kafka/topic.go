package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/ledger"
)

// Under any other of these settings, Kafka would drop records that it has acknowledged.
var required = map[string]string{"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1", "unclean.leader.election.enable": "false"}

const (
	sizeSetting    = "max.message.bytes"
	recordMaxBytes = limit.BatchMaxBytes + limit.KiB // with Kafka's own framing
)

func (l *log) prepareTopic(ctx context.Context, o Options) error {
	if o.Create {
		settings := maps.Clone(required)
		settings[sizeSetting] = strconv.Itoa(recordMaxBytes)
		if err := l.client.Ensure(ctx, l.topic, settings); err != nil {
			return err
		}
	}
	partitions, err := l.client.Partitions(ctx, l.topic)
	var end int64
	if err == nil && partitions > 0 {
		end, err = l.client.End(ctx, l.topic, 0)
	}
	if err != nil {
		return err
	} else if end == 0 && !o.Create {
		return fmt.Errorf("%w: the topic %s is missing or empty", ErrEmpty, l.topic)
	}
	settings, err := l.client.Settings(ctx, l.topic)
	if err != nil {
		return err
	}
	if partitions != 1 {
		return fault.Stopped.Errorf("the topic %s has %d partitions, and a ledger has one order: make it anew with one", l.topic, partitions)
	}
	if wanted := corrections(settings); wanted != nil {
		return fault.Stopped.Errorf("the topic %s could lose or refuse records as it is set: give it %s", l.topic, strings.Join(wanted, ","))
	}
	if inSync, _ := strconv.Atoi(settings["min.insync.replicas"]); inSync < 2 && o.Logger != nil {
		o.Logger.Warn("a record counts once one broker has it, so the loss of that broker can lose answered calls: use three replicas and min.insync.replicas=2", "topic", l.topic)
	}
	if start, err := l.client.Start(ctx, l.topic, 0); err != nil {
		return err
	} else if start > 0 {
		return fmt.Errorf("%w: the topic %s has lost its beginning, and now starts at offset %d", ledger.ErrDamaged, l.topic, start)
	}
	return nil
}

// corrections returns the settings that must be changed, as kafka-configs takes them.
func corrections(settings map[string]string) (wanted []string) {
	for _, name := range slices.Sorted(maps.Keys(required)) {
		if settings[name] != required[name] {
			wanted = append(wanted, name+"="+required[name])
		}
	}
	if size, _ := strconv.Atoi(settings[sizeSetting]); size < recordMaxBytes {
		wanted = append(wanted, fmt.Sprint(sizeSetting, "=", recordMaxBytes))
	}
	return wanted
}
