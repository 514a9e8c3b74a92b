package nexmark

import (
	"strconv"
	"time"
)

// An object is a JSON object under construction that has its first field
// already. Nothing is escaped: no generated text needs it.
type object []byte

func (o object) add(s string) object { return append(o, s...) }

func (o object) key(name string) object { return o.add(`,"`).add(name).add(`":`) }

// open starts a string field, and close ends it.
func (o object) open(name string) object { return o.key(name).add(`"`) }
func (o object) close() object           { return o.add(`"`) }

func (o object) text(name, value string) object { return o.open(name).add(value).close() }

func (o object) number(name string, value int64) object {
	return strconv.AppendInt(o.key(name), value, 10)
}

func (o object) time(name string, millis int64) object {
	t := baseTime.Add(time.Duration(millis) * time.Millisecond)
	return object(t.AppendFormat(o.open(name), time.DateTime+".000")).close()
}
