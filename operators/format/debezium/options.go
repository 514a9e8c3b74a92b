package debezium

import (
	"cmp"

	"github.com/weirdb/weir/sql/option"
)

// The options that say what JSON without its schema does not.
const (
	optionDecimals   = "decimal.handling.mode"
	optionTimes      = "time.handling.mode"
	optionTimestamps = "timestamp.handling.mode"
)

// Options are those of FORMAT DEBEZIUM.
type Options struct {
	placeholder                 string
	ignoreKey                   bool
	decimals, times, timestamps string
}

// ReadOptions takes them from a clause.
func ReadOptions(list *option.List, forJSON bool) Options {
	o := Options{placeholder: cmp.Or(list.Text("unavailable.value.placeholder"), "__debezium_unavailable_value"), ignoreKey: list.Bool(false, "ignore_key")}
	if forJSON {
		o.decimals = list.Choice([]string{"precise", "string", "double"}, optionDecimals)
		o.times = list.Choice([]string{"adaptive", "milli", "micro", "nano"}, optionTimes)
		o.timestamps = list.Choice([]string{"adaptive", "milli", "micro", "nano", "guess_number_unit"}, optionTimestamps)
	}
	return o
}
