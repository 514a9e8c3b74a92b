package bounds

import (
	"testing"
	"time"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

func TestHorizonNeverFallsNorPassesItsBound(t *testing.T) {
	must := func(e *expr.Expr, err error) *expr.Expr {
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	literal := func(text string) *expr.Expr { return expr.Const(types.Value{Type: types.Unknown, Raw: []byte(text)}) }
	cast := func(e *expr.Expr, to types.Type) *expr.Expr {
		return must(expr.Cast(e, to, types.Modifier{}, expr.Explicit))
	}
	move := func(e *expr.Expr, sign, by string) *expr.Expr {
		return must(expr.Call(sign, e, cast(literal(by), types.Interval)))
	}
	now := expr.Column(0, types.Timestamptz)
	at := func(e *expr.Expr, moment time.Time) *expr.Expr {
		return e.Substitute(func(_ int, t types.Type) *expr.Expr { return expr.Const(types.ValueOf(t, moment.UnixMicro())) })
	}
	atMost := func(a, b *expr.Expr) bool { return types.Load[bool](expr.Fold(must(expr.Call("<=", a, b))).Value.Raw) }

	inZone := func(name string, e *expr.Expr) *expr.Expr {
		zone, err := datetime.SettingZone(name)
		return must(expr.Within(e, &expr.Setting{Zone: zone}), err)
	}

	for _, bound := range []*expr.Expr{
		inZone("America/New_York", move(now, "-", "1 day")),
		inZone("Pacific/Auckland", move(now, "-", "1 month")),
		inZone("Pacific/Auckland", cast(cast(now, types.Date), types.Timestamptz)),
		inZone("America/Santiago", must(expr.Call("date_trunc", literal("month"), now))),
		must(expr.Call("date_trunc", literal("day"), now, literal("Asia/Tokyo"))),
		must(expr.Call("timezone", literal("Australia/Sydney"), now)),
		move(now, "-", "1 month"),
		move(now, "+", "1 year 1 month -3 days 5 hours"),
		move(move(move(now, "-", "7 hours"), "-", "1 month"), "+", "2 months 1 hour"),
		must(expr.Call("+", cast(literal("1 month"), types.Interval), cast(now, types.Timestamp))),
		move(cast(now, types.Date), "-", "1 month"),
		must(expr.Call("date_trunc", literal("hour"), move(now, "-", "3 months"))),
		must(expr.Call("extract", literal("epoch"), move(now, "-", "1 month"))),
		must(expr.Call("least", move(now, "-", "1 month"), move(now, "-", "30 days"))),
	} {
		bound = expr.Fold(bound)
		low := Horizon(bound)
		if low == nil {
			t.Fatalf("%s has no horizon", bound)
		}
		const step = 5 * time.Hour
		for moment := time.Date(2024, 1, 20, 0, 0, 0, 0, time.UTC); moment.Month() < time.July; moment = moment.Add(step) {
			if !atMost(at(low, moment), at(bound, moment)) || !atMost(at(low, moment), at(low, moment.Add(step))) {
				t.Fatalf("at %s, horizon %s is above %s or about to fall", moment, low, bound)
			}
		}
	}
}
