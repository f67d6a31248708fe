package kafka

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"sort"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/broker"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/vault"
)

// An index is the outcome of judging a topic's first records. Its slices only grow, but for the end
// of the last span.
type index struct {
	Head vault.Head
	Next int64 // the first offset that has not been judged

	Anchors    []anchor
	Unanchored int    // bytes since the last anchor
	Skipped    []span // the offsets that do not count

	// The last winner ties a cached index to its topic.
	LastOffset int64
	LastRecord [sha256.Size]byte
	lastValue  []byte // hashed only when the index is saved
}

// An anchor is a winner from which a read can begin.
type anchor struct{ Offset, First int64 }

type span struct{ From, To int64 }

// A lookup fetches about this much to find one event.
const anchorBytes = 256 * limit.KiB

func (x *index) add(record broker.Record, b events.Batch, next vault.Head) {
	x.skipTo(record.Offset)
	if len(x.Anchors) == 0 || x.Unanchored >= anchorBytes {
		x.Anchors, x.Unanchored = append(x.Anchors, anchor{record.Offset, b.First}), 0
	}
	x.Head, x.Next, x.Unanchored = next, record.Offset+1, x.Unanchored+len(record.Value)
	x.LastOffset, x.lastValue = record.Offset, record.Value
}

func (x *index) skipTo(offset int64) {
	if n := len(x.Skipped); n > 0 && x.Skipped[n-1].To == x.Next {
		x.Skipped[n-1].To = offset
	} else if offset > x.Next {
		x.Skipped = append(x.Skipped, span{x.Next, offset})
	}
	x.Next = offset
}

func (x *index) skips(offset int64) bool {
	i := sort.Search(len(x.Skipped), func(i int) bool { return x.Skipped[i].To > offset })
	return i < len(x.Skipped) && x.Skipped[i].From <= offset
}

// endsWith reports whether the first record fetched is the last winner.
func (x *index) endsWith(fetched broker.Fetched) bool {
	if len(fetched.Records) == 0 || fetched.Records[0].Offset != x.LastOffset {
		return false
	}
	if x.lastValue != nil {
		return bytes.Equal(fetched.Records[0].Value, x.lastValue)
	}
	return sha256.Sum256(fetched.Records[0].Value) == x.LastRecord
}

// before returns the last anchor that does not lie after event seq.
func (x *index) before(seq int64) anchor {
	return x.Anchors[max(sort.Search(len(x.Anchors), func(i int) bool { return x.Anchors[i].First > seq })-1, 0)]
}

// indexFormat must change with the index. One of another format is thrown away.
const indexFormat = "writ kafka index 1\n"

// After a crash, about this many records are judged again.
const saveMinOffsets = 5000

func (l *log) save(minOffsets int64) {
	l.mu.Lock()
	x := &l.index
	if l.cache == nil || l.broken != nil || x.Head.Size == 0 || x.Next-l.saved < minOffsets {
		l.mu.Unlock()
		return
	}
	if l.saved = x.Next; x.lastValue != nil {
		x.LastRecord = sha256.Sum256(x.lastValue)
	}
	data := bytes.NewBufferString(indexFormat)
	err := gob.NewEncoder(data).Encode(x)
	l.mu.Unlock()
	if err == nil {
		l.cache.Store(data.Bytes())
	}
}

// restore takes the cached index if the topic still has that index's last winner at the same offset.
func (l *log) restore(ctx context.Context) error {
	if l.cache == nil {
		return nil
	}
	var x index
	data, known := bytes.CutPrefix(l.cache.Load(), []byte(indexFormat))
	if !known || gob.NewDecoder(bytes.NewReader(data)).Decode(&x) != nil || x.Head.Workspace != l.index.Head.Workspace {
		return nil
	}
	fetched, err := l.client.Fetch(ctx, broker.Fetch{Topic: l.topic, Offset: x.LastOffset, MaxBytes: 1})
	if err != nil && !errors.Is(err, broker.ErrOutOfRange) {
		return err
	}
	if fetched.End >= x.Next && x.endsWith(fetched) {
		l.index, l.saved = x, x.Next
	}
	return nil
}
