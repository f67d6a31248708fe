package events

import (
	"errors"
	"fmt"
	"time"
)

// A Time is a count of microseconds since 1970 began in UTC. As text it always has six decimals,
// so that times sort as their texts do.
type Time int64

const timeLayout = "2006-01-02T15:04:05.000000Z"

// TimeOf returns t to the microsecond.
func TimeOf(t time.Time) Time { return Time(t.UnixMicro()) }

// UTC returns t as the standard library's time.
func (t Time) UTC() time.Time { return time.UnixMicro(int64(t)).UTC() }

// Add returns t + d.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Microseconds()) }

func (t Time) String() string { return string(t.append(make([]byte, 0, len(timeLayout)))) }

func (t Time) append(dst []byte) []byte {
	utc := t.UTC()
	dst = utc.AppendFormat(dst, time.RFC3339) // the one layout that the library has a fast path for
	dst = append(dst[:len(dst)-1], ".000000Z"...)
	for i, micros := len(dst)-2, utc.Nanosecond()/1000; micros > 0; i, micros = i-1, micros/10 {
		dst[i] = '0' + byte(micros%10)
	}
	return dst
}

// AppendText implements encoding.TextAppender. It refuses a time that could not be read back.
func (t Time) AppendText(dst []byte) ([]byte, error) { return t.append(dst), t.check() }

func (t Time) check() error {
	const year0, year10000 = -62167219200e6, 253402300800e6
	if t < year0 || t >= year10000 {
		return fmt.Errorf("the time %s lies outside the years 0 to 9999", t)
	}
	return nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Time) UnmarshalText(text []byte) error {
	var parsed time.Time
	const point = len("2006-01-02T15:04:05") // the library would also take a comma, or an hour of one digit
	if len(text) != len(timeLayout) || text[point] != '.' || text[len(text)-1] != 'Z' || parsed.UnmarshalText(text) != nil {
		return errors.New("a time is written as " + timeLayout)
	}
	*t = TimeOf(parsed)
	return nil
}
