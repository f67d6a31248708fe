package events

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
)

var framed = Batch{Version: 1, First: 300, Writer: "n1", Signature: []byte("sig"), Entries: []Entry{
	{Line: []byte("one"), Salt: []byte("s"), Payload: []byte("{}")},
	{Line: []byte("two")},
}}

const framedBytes = "WRIT\x01\xac\x02\x02n1\x03sig\x02" + "\x03one\x01s\x02{}" + "\x03two\x00\x00"

func TestBatchFrame(t *testing.T) {
	if data := framed.Encode(); string(data) != framedBytes {
		t.Errorf("encoded as %q", data)
	}
	if b := must(DecodeBatch([]byte(framedBytes))); !reflect.DeepEqual(b, framed) || b.End() != 302 {
		t.Errorf("decoded as %+v", b)
	}
}

func TestEntrySizeBoundsItsBytes(t *testing.T) {
	for _, n := range []int{1, 127, 128, 1 << 14, 1 << 21} {
		field := bytes.Repeat([]byte("x"), n)
		b := Batch{Entries: []Entry{{field, field, field}}}
		if took := len(b.Encode()) - len(new(Batch).Encode()); took > b.Entries[0].Size() {
			t.Errorf("an entry of size %d took %d bytes", b.Entries[0].Size(), took)
		}
	}
}

func TestDecodeBatchRefusesJunk(t *testing.T) {
	junk := []string{
		framedBytes + "\x00",
		"TIRW" + framedBytes[4:],
		"WRIT\x01\x00\x00\x00\x00",                             // no entries
		"WRIT\x01\x00\x00\x00\xff\xff\xff\xff\x0f\x00\x00\x00", // more entries than bytes
		"WRIT\x01" + strings.Repeat("\xff", 9) + "\x01\x00\x00\x01\x01x\x00\x00", // a first event past 63 bits
	}
	for n := range len(framedBytes) {
		junk = append(junk, framedBytes[:n])
	}
	for _, data := range junk {
		if b, err := DecodeBatch([]byte(data)); err == nil {
			t.Errorf("%q was read as %+v", data, b)
		}
	}
}

func FuzzDecodeBatch(f *testing.F) {
	f.Add([]byte(framedBytes))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := DecodeBatch(data)
		if err != nil {
			return
		}
		if again, err := DecodeBatch(b.Encode()); err != nil || !reflect.DeepEqual(again, b) || b.First < 0 || b.End() <= b.First {
			t.Fatalf("%+v came back as %+v: %v", b, again, err)
		}
	})
}
