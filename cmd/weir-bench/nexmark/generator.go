// Package nexmark defines the Nexmark workload: the events of an online
// auction house, the table that holds them and the queries over it.
//
// It is not part of weir's public API.
package nexmark

import (
	"math"
	"math/rand/v2"
	"strconv"
	"time"
)

// The values of event_type.
const (
	typePerson = iota
	typeAuction
	typeBid
)

// Rate is the usual number of events in a second of event time.
const Rate = 100_000

const (
	// Events repeat in rounds of one person, then the auctions, then bids.
	eventsPerRound   = 50
	auctionsPerRound = 3

	firstID       = 1000
	firstCategory = 10
	categories    = 5

	hotSpan        = 100  // a new id becomes the hot one every so many ids
	openAuctions   = 100  // how far back a bid may reach
	activePeople   = 1000 // how far back a seller or bidder may reach
	futureIDs      = 10   // how far a reference may run ahead of its subject
	lifetimeEvents = 1666 // an auction's mean lifetime: the time to open openAuctions more

	numberedChannels = 10_000

	// Mean sizes of an event's values, in bytes, counting a number or a time as 8.
	personBytes  = 200
	auctionBytes = 500
)

var (
	baseTime = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

	namedChannels = []string{"Apple", "Baidu", "Facebook", "Google"}
	firstNames    = []string{"Ada", "Boris", "Chloe", "Dmitri", "Elena", "Farid", "Grace", "Hiro", "Ines", "Jonas", "Kate"}
	lastNames     = []string{"Abbott", "Becker", "Castro", "Dunn", "Eriksen", "Fischer", "Gupta", "Hale", "Ito"}
	states        = []string{"AZ", "CA", "ID", "OR", "WA", "WY"}
	cities        = []string{
		"Bend", "Boise", "Cheyenne", "Kent", "Los Angeles",
		"Phoenix", "Portland", "Redmond", "San Francisco", "Seattle",
	}
)

// A Generator writes events as flat JSON objects. An event depends on the seed, the
// rate and its number alone, so any part of the stream can be made in any order.
// A Generator is not safe for concurrent use.
type Generator struct {
	seed     uint64
	rate     int64
	source   rand.PCG
	rand     *rand.Rand
	channels []channel // the named ones, then the numbered ones
}

type channel struct{ name, url string }

// NewGenerator returns the generator of the stream that seed selects, with
// rate events in a second of event time.
func NewGenerator(seed uint64, rate int64) *Generator {
	g := &Generator{seed: seed, rate: rate}
	g.rand = rand.New(&g.source)
	g.seek(-1)
	for _, name := range namedChannels {
		g.channels = append(g.channels, channel{name, g.url()})
	}
	for i := range numberedChannels {
		c := channel{"channel-" + strconv.Itoa(i), g.url()}
		if g.rand.IntN(10) > 0 {
			c.url += "&channel_id=" + strconv.Itoa(int(g.rand.Int32()))
		}
		g.channels = append(g.channels, c)
	}
	return g
}

// seek starts the random stream of event n. The number is scrambled, since
// neighbouring states of a PCG give related streams.
func (g *Generator) seek(n int64) {
	g.source.Seed(g.seed, uint64(n))
	g.source.Seed(g.source.Uint64(), g.source.Uint64())
}

// Append appends event n, counted from 0, to dst.
func (g *Generator) Append(dst []byte, n int64) []byte {
	g.seek(n)
	o := object(append(dst, `{"event_type":`...))
	switch place := n % eventsPerRound; {
	case place == 0:
		o = g.person(append(o, '0'+typePerson), n)
	case place <= auctionsPerRound:
		o = g.auction(append(o, '0'+typeAuction), n)
	default:
		o = g.bid(append(o, '0'+typeBid), n)
	}
	return append(o, '}')
}

func (g *Generator) person(o object, n int64) object {
	first, last := g.pick(firstNames), g.pick(lastNames)
	city, state := g.pick(cities), g.pick(states)
	user, domain := g.between(3, 6), g.between(3, 4)

	o = o.number("id", latestPerson(n))
	o = o.open("name").add(first).add(" ").add(last).close()
	o = g.letters(g.letters(o.open("email_address"), user).add("@"), domain).add(".com").close()
	o = o.open("credit_card")
	const cardLength = len("0000 0000 0000 0000")
	for i := range cardLength {
		if i%5 == 4 {
			o = append(o, ' ')
		} else {
			o = append(o, '0'+byte(g.rand.IntN(10)))
		}
	}
	o = o.close().text("city", city).text("state", state).time("date_time", g.millis(n))
	used := 2*8 + len(first) + len(last) + user + domain + len(" @.com") + cardLength + len(city) + len(state)
	return g.padding(o, personBytes-used)
}

func (g *Generator) auction(o object, n int64) object {
	name, description := g.between(3, 19), g.between(3, 99)
	initialBid := g.price()
	lifetime := 1 + g.rand.Int64N(2*(g.millis(n+lifetimeEvents)-g.millis(n)))

	o = o.number("id", latestAuction(n))
	o = g.letters(o.open("item_name"), name).close()
	o = g.letters(o.open("description"), description).close()
	o = o.number("initial_bid", initialBid).number("reserve", initialBid+g.price())
	o = o.time("date_time", g.millis(n)).time("expires", g.millis(n)+lifetime)
	o = o.number("seller", g.somePerson(n, 0)).number("category", firstCategory+g.rand.Int64N(categories))
	return g.padding(o, auctionBytes-(7*8+name+description))
}

func (g *Generator) bid(o object, n int64) object {
	c := g.someChannel()
	o = o.number("auction", g.someAuction(n)).number("bidder", g.somePerson(n, 1)).number("price", g.price())
	o = o.text("channel", c.name).text("url", c.url).time("date_time", g.millis(n))
	return g.letters(o.open("extra"), g.between(54, 81)).close()
}

// millis returns the time of event n, after baseTime.
func (g *Generator) millis(n int64) int64 { return n * 1000 / g.rate }

// Bids returns how many of the first events are bids.
func Bids(events int64) int64 {
	const others = 1 + auctionsPerRound
	return events - events/eventsPerRound*others - min(events%eventsPerRound, others)
}

// latestPerson returns the id of the last person among events 0 to n.
func latestPerson(n int64) int64 { return firstID + n/eventsPerRound }

// latestAuction returns the id of the last auction among events 0 to n.
func latestAuction(n int64) int64 {
	return firstID + n/eventsPerRound*auctionsPerRound + min(n%eventsPerRound, auctionsPerRound) - 1
}

func (g *Generator) someAuction(n int64) int64 {
	latest := latestAuction(n)
	if g.rand.IntN(2) == 0 {
		return latest / hotSpan * hotSpan
	}
	return g.someID(latest-openAuctions, latest)
}

// somePerson takes an offset so that the hot seller and the hot bidder differ.
func (g *Generator) somePerson(n, hotOffset int64) int64 {
	latest := latestPerson(n)
	if g.rand.IntN(4) > 0 {
		return latest/hotSpan*hotSpan + hotOffset
	}
	return g.someID(latest-activePeople+1, latest)
}

func (g *Generator) someID(oldest, latest int64) int64 {
	oldest = max(oldest, firstID)
	return oldest + g.rand.Int64N(latest+futureIDs-oldest+1)
}

func (g *Generator) someChannel() channel {
	if g.rand.IntN(2) == 0 {
		return g.channels[g.rand.IntN(len(namedChannels))]
	}
	return g.channels[len(namedChannels)+g.rand.IntN(numberedChannels)]
}

// price is in cents, and log-uniform from one dollar to a million.
func (g *Generator) price() int64 {
	return int64(math.Round(100 * math.Exp(6*math.Ln10*g.rand.Float64())))
}

func (g *Generator) url() string {
	u := object("https://www.example.com/")
	for range 3 {
		u = g.letters(u, g.between(3, 4)).add("/")
	}
	return string(u.add("item.htm?query=1"))
}

// padding adds the field extra, within a fifth of the given length.
func (g *Generator) padding(o object, length int) object {
	return g.letters(o.open("extra"), g.between(length-length/5, length+length/5)).close()
}

// letters adds count random letters, several from each draw.
func (g *Generator) letters(o object, count int) object {
	const perDraw = 10 // 26^10 is far enough below 2^64 to leave no bias to speak of
	var bits uint64
	for i := range count {
		if i%perDraw == 0 {
			bits = g.source.Uint64()
		}
		o = append(o, 'a'+byte(bits%26))
		bits /= 26
	}
	return o
}

func (g *Generator) between(low, high int) int { return low + g.rand.IntN(high-low+1) }

func (g *Generator) pick(from []string) string { return from[g.rand.IntN(len(from))] }
