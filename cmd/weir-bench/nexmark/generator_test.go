package nexmark

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const sampleEvents = 100_000

// An event is as encoding/json reads it, with the latest ids that the stream had shown by then.
type event struct {
	Type                             int `json:"event_type"`
	ID, Reserve, Seller, Category    int64
	Auction, Bidder, Price           int64
	InitialBid                       int64  `json:"initial_bid"`
	ItemName                         string `json:"item_name"`
	Email                            string `json:"email_address"`
	Card                             string `json:"credit_card"`
	DateTime                         string `json:"date_time"`
	Name, City, State, Description   string
	Expires, Channel, URL, Extra     string
	n, size, lastPerson, lastAuction int64
}

// sample holds the people, the auctions and the bids.
var sample = sync.OnceValue(func() (kinds [3][]event) {
	g := NewGenerator(1, Rate)
	var latest [3]int64
	for n := range int64(sampleEvents) {
		text := g.Append(nil, n)
		e := event{n: n, size: int64(len(text))}
		if err := json.Unmarshal(text, &e); err != nil {
			panic(err)
		}
		latest[e.Type] = e.ID
		e.lastPerson, e.lastAuction = latest[0], latest[1]
		kinds[e.Type] = append(kinds[e.Type], e)
	}
	return kinds
})

func mean(events []event, value func(event) float64) float64 {
	var sum float64
	for _, e := range events {
		sum += value(e)
	}
	return sum / float64(len(events))
}

func share(events []event, match func(event) bool) float64 {
	return float64(len(only(events, match))) / float64(len(events))
}

func only(events []event, match func(event) bool) []event {
	return slices.DeleteFunc(slices.Clone(events), func(e event) bool { return !match(e) })
}

func distinct(events []event, value func(event) string) []string {
	set := map[string]bool{}
	for _, e := range events {
		set[value(e)] = true
	}
	return slices.Sorted(maps.Keys(set))
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %g, want %g ± %g", what, got, want, tolerance)
	}
}

// spans checks that the values reach both bounds and pass neither.
func spans(t *testing.T, what string, events []event, low, high int64, value func(event) int64) {
	t.Helper()
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for _, e := range events {
		least, most = min(least, value(e)), max(most, value(e))
	}
	if least != low || most != high {
		t.Errorf("%s spans %d to %d, want %d to %d", what, least, most, low, high)
	}
}

func unixMilli(t *testing.T, text string) int64 {
	parsed, err := time.Parse("2006-01-02 15:04:05.000", text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.UnixMilli()
}

func TestAnEventDependsOnSeedAndNumberAlone(t *testing.T) {
	forward, backward, other := NewGenerator(7, Rate), NewGenerator(7, Rate), NewGenerator(8, Rate)
	var events [][]byte
	for n := range int64(500) {
		events = append(events, forward.Append(nil, n))
	}
	for n, want := range slices.Backward(events) {
		if got := backward.Append(nil, int64(n)); !bytes.Equal(got, want) {
			t.Fatalf("event %d is %s, and was %s", n, got, want)
		}
		if bytes.Equal(other.Append(nil, int64(n)), want) {
			t.Fatalf("event %d is the same under another seed", n)
		}
	}
}

func TestMixIDsAndTimes(t *testing.T) {
	places := [3][2]int64{{0, 0}, {1, 3}, {4, 49}}
	start := unixMilli(t, sample()[0][0].DateTime)
	for kind, events := range sample() {
		spans(t, "place in the round", events, places[kind][0], places[kind][1], func(e event) int64 { return e.n % 50 })
		spans(t, "error of date_time", events, 0, 0, func(e event) int64 { return unixMilli(t, e.DateTime) - start - e.n*1000/100_000 })
		for i, e := range events {
			if kind != typeBid && e.ID != int64(1000+i) {
				t.Fatalf("event %d has id %d, want %d", e.n, e.ID, 1000+i)
			}
		}
	}
	near(t, "bytes per event", mean(slices.Concat(sample()[0], sample()[1], sample()[2]), func(e event) float64 { return float64(e.size) }), 300, 20)
}

func TestEventsHaveOnlyTheirOwnFieldsAndAllAreDeclared(t *testing.T) {
	for n, want := range map[int64]string{
		0: "city credit_card date_time email_address event_type extra id name state",
		1: "category date_time description event_type expires extra id initial_bid item_name reserve seller",
		4: "auction bidder channel date_time event_type extra price url",
	} {
		var fields map[string]any
		if err := json.Unmarshal(NewGenerator(1, Rate).Append(nil, n), &fields); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(slices.Sorted(maps.Keys(fields)), " "); got != want {
			t.Errorf("event %d has %s, want %s", n, got, want)
		}
		for name := range fields {
			if !strings.Contains(Columns(Postgres), " "+name+" ") {
				t.Errorf("no column for %s", name)
			}
		}
	}
}

func TestPeople(t *testing.T) {
	people := sample()[typePerson]
	near(t, "names", float64(len(distinct(people, func(e event) string { return e.Name }))), 11*9, 0)
	near(t, "cities", float64(len(distinct(people, func(e event) string { return e.City }))), 10, 0)
	if got := strings.Join(distinct(people, func(e event) string { return e.State }), " "); got != "AZ CA ID OR WA WY" {
		t.Errorf("states are %s", got)
	}
	near(t, "size", mean(people, func(e event) float64 {
		return float64(16 + len(e.Name+e.Email+e.Card+e.City+e.State+e.Extra))
	}), 200, 3)
}

func TestAuctions(t *testing.T) {
	auctions := sample()[typeAuction]
	spans(t, "length of item_name", auctions, 3, 19, func(e event) int64 { return int64(len(e.ItemName)) })
	spans(t, "length of description", auctions, 3, 99, func(e event) int64 { return int64(len(e.Description)) })
	spans(t, "category", auctions, 10, 14, func(e event) int64 { return e.Category })
	spans(t, "lifetime in ms", auctions, 1, 34, func(e event) int64 { return unixMilli(t, e.Expires) - unixMilli(t, e.DateTime) })
	near(t, "log of reserve - initial_bid", mean(auctions, func(e event) float64 { return math.Log10(float64(e.Reserve - e.InitialBid)) }), 5, 0.1)
	near(t, "hot sellers", share(auctions, func(e event) bool { return e.Seller == e.lastPerson/100*100 }), 0.75, 0.02)
	near(t, "size", mean(auctions, func(e event) float64 { return float64(56 + len(e.ItemName+e.Description+e.Extra)) }), 500, 5)
}

func TestBids(t *testing.T) {
	bids := sample()[typeBid]
	near(t, "hot auctions", share(bids, func(e event) bool { return e.Auction == e.lastAuction/100*100 }), 0.5+0.5/111, 0.01)
	near(t, "hot bidders", share(bids, func(e event) bool { return e.Bidder == e.lastPerson/100*100+1 }), 0.75, 0.01)
	spans(t, "auction - latest", bids, -100, 10, func(e event) int64 { return e.Auction - e.lastAuction })
	spans(t, "bidder - latest", bids, -999, 10, func(e event) int64 { return e.Bidder - e.lastPerson })
	spans(t, "length of extra", bids, 54, 81, func(e event) int64 { return int64(len(e.Extra)) })
	near(t, "ids below 1000", share(bids, func(e event) bool { return min(e.Auction, e.Bidder) < 1000 }), 0, 0)
	for decade := range 7 {
		near(t, "prices up to a power of ten", share(bids, func(e event) bool {
			return float64(e.Price) <= 100*math.Pow10(decade)
		}), float64(decade)/6, 0.01)
	}
}

func TestChannels(t *testing.T) {
	bids := sample()[typeBid]
	isNumbered := func(e event) bool { return strings.HasPrefix(e.Channel, "channel-") }
	named, numbered := only(bids, func(e event) bool { return !isNumbered(e) }), only(bids, isNumbered)
	channel := func(e event) string { return e.Channel }
	hasID := func(e event) bool { return strings.Contains(e.URL, "&channel_id=") }
	url := regexp.MustCompile(`^https://[a-z.]+/([a-z]{3,4}/){3}item\.htm\?query=1(&channel_id=\d+)?$`)

	near(t, "numbered channels", share(bids, isNumbered), 0.5, 0.01)
	near(t, "names", float64(len(distinct(named, channel))), 4, 0)
	spans(t, "channel number", numbered, 0, 9999, func(e event) int64 {
		n, _ := strconv.ParseInt(strings.TrimPrefix(e.Channel, "channel-"), 10, 64)
		return n
	})
	near(t, "well-formed URLs", share(bids, func(e event) bool { return url.MatchString(e.URL) }), 1, 0)
	near(t, "named channels with an id", share(named, hasID), 0, 0)
	near(t, "numbered channels with an id", share(numbered, hasID), 0.9, 0.015)
	pairs := distinct(bids, func(e event) string { return e.Channel + " " + e.URL })
	near(t, "URLs per channel", float64(len(pairs))/float64(len(distinct(bids, channel))), 1, 0)
}

func TestAppendDoesNotAllocate(t *testing.T) {
	g, buffer := NewGenerator(1, Rate), make([]byte, 0, 1024)
	allocations := testing.AllocsPerRun(10, func() {
		for n := range int64(eventsPerRound) {
			g.Append(buffer, n)
		}
	})
	near(t, "allocations", allocations, 0, 0)
}

func BenchmarkAppend(b *testing.B) {
	g, buffer := NewGenerator(1, Rate), []byte(nil)
	for n := int64(0); b.Loop(); n++ {
		buffer = g.Append(buffer[:0], n)
	}
}
