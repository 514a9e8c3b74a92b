package types

import "bytes"

var boolBehavior = behavior{
	parseText: parser(parseBool),
	appendText: printer(func(dst []byte, v bool) []byte {
		if v {
			return append(dst, 't')
		}
		return append(dst, 'f')
	}),
	parseBinary:  parser(func(wire []byte) (bool, error) { return wire[0] != 0, nil }),
	appendBinary: appendSame,
	compare:      bytes.Compare,
}

// parseBool accepts any prefix of these words that only one of them has.
func parseBool(text []byte) (bool, error) {
	word := trim(text)
	for i, full := range [...]string{"false", "true", "no", "yes", "0", "1", "off", "on"} {
		enough := len(word) > 1 || len(word) == 1 && full[0] != 'o'
		if enough && len(word) <= len(full) && bytes.EqualFold(word, []byte(full[:len(word)])) {
			return i%2 == 1, nil
		}
	}
	return false, invalidSyntax("boolean", text)
}
