package datetime

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
	"time"
)

func TestCalendarAgreesWithPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range int64(400_000) {
		days := i - 200_000
		if i%2 == 0 {
			days = MinDate + random.Int64N(MaxDate-MinDate)
		}
		want := time.Unix(days*86400, 0).UTC()
		year, month, day := Civil(days)
		if year != want.Year() || month != int(want.Month()) || day != want.Day() ||
			Days(year, month, day) != days || Weekday(days) != int(want.Weekday()) ||
			DaysInMonth(year, month) != time.Date(year, want.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day() {
			t.Fatalf("day %d is %d-%d-%d, want %v", days, year, month, day, want)
		}
	}
}

func TestRangesEndWhereDocumented(t *testing.T) {
	for want, got := range map[string][]byte{
		"4714-11-24 BC":                AppendDate(nil, MinDate),
		"5874897-12-31":                AppendDate(nil, MaxDate),
		"4714-11-24 00:00:00 BC":       AppendTimestamp(nil, MinTimestamp),
		"294246-12-31 23:59:59.999999": AppendTimestamp(nil, MaxTimestamp),
	} {
		if string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAdd(t *testing.T) {
	const outOfRange = "timestamp out of range"
	for _, c := range []struct {
		from string
		span Span
		want string
	}{
		{"2024-01-31 10:00", Span{Months: 1}, "2024-02-29 10:00:00"},
		{"2024-03-31", Span{Months: -1, Days: 1, Micros: -1}, "2024-02-29 23:59:59.999999"},
		{"0001-01-15", Span{Months: -1}, "0001-12-15 00:00:00 BC"},
		{"infinity", Span{Days: -1}, "infinity"},
		{"294246-12-31", Span{Days: 1}, outOfRange},
		{"2024-01-01", Span{Months: math.MinInt32}, outOfRange},
		{"2024-01-01", Span{Days: math.MaxInt32}, outOfRange},
		{"2024-01-01", Span{Micros: math.MaxInt64}, outOfRange},
	} {
		from, err := ParseTimestamp([]byte(c.from))
		if err != nil {
			t.Fatal(err)
		}
		ts, err := Add(from, c.span)
		got := string(AppendTimestamp(nil, ts))
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s + %+v = %s, want %s", c.from, c.span, got, c.want)
		}
	}
}

func TestTotalIsExact(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 10_000 {
		s := Span{int32(random.Uint32()) >> random.IntN(32), int32(random.Uint32()) >> random.IntN(32), int64(random.Uint64()) >> random.IntN(64)}
		want := big.NewInt(int64(s.Months)*30 + int64(s.Days))
		want.Mul(want, big.NewInt(Day)).Add(want, big.NewInt(s.Micros))
		hi, lo := s.Total()
		got := big.NewInt(hi)
		if got.Lsh(got, 64).Add(got, new(big.Int).SetUint64(lo)).Cmp(want) != 0 {
			t.Fatalf("%+v totals %v, want %v", s, got, want)
		}
	}
}
