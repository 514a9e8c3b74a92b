package datetime

import "encoding/binary"

// ScanISO reads the layout that programs write from the start of text:
//
//	YYYY-MM-DD(T| )HH:MM:SS[.fraction][Z|±HH[[:]MM]]
//
// It returns the wall-clock time, the zone's offset east of UTC and the number
// of bytes read. That is 0 for any other text and for unusual values, such as
// a leap second, which are left to ParseTimestamp to accept or to explain.
func ScanISO(text []byte) (local, offset int64, n int) {
	if len(text) < 19 || text[10] != 'T' && text[10] != ' ' {
		return 0, 0, 0
	}
	days, dateOK := scanISODate(text)
	clock, clockOK := digitPairs(text[11:], "00:00:00", 0x0000ff0000ff0000)
	hour, minute, second := int64(clock&0xff), int64(clock>>24&0xff), int64(clock>>48&0xff)
	if !dateOK || !clockOK || hour > 23 || minute > 59 || second > 59 {
		return 0, 0, 0
	}
	local, n = days*Day+(hour*3600+minute*60+second)*Second, 19
	if n+1 < len(text) && text[n] == '.' && isDigit(text[n+1]) {
		var micros int64
		micros, n = scanMicros(text, n+1)
		local += micros
	}
	switch {
	case n < len(text) && text[n] == 'Z':
		n++
	case n+2 < len(text) && (text[n] == '+' || text[n] == '-'):
		var length int
		offset, length = scanISOOffset(text[n:])
		n += length
	}
	return local, offset, n
}

// scanISODate reads YYYY-MM-DD from text of at least that length.
func scanISODate(text []byte) (days int64, ok bool) {
	pairs, ok := digitPairs(text, "0000-00-", 0xff0000ff00000000)
	year, month, day := int(pairs&0xff)*100+int(pairs>>16&0xff), int(pairs>>40&0xff), twoDigits(text[8:])
	if !ok || year == 0 || month < 1 || month > 12 || day < 1 || day > 28 && day > DaysInMonth(year, month) {
		return 0, false
	}
	return Days(year, month, day), true
}

// scanISOOffset reads ±HH[[:]MM] from text of at least three bytes.
func scanISOOffset(text []byte) (offset int64, n int) {
	hours, minutes := twoDigits(text[1:]), 0
	switch n = 3; {
	case len(text) >= 6 && text[3] == ':':
		minutes, n = twoDigits(text[4:]), 6
	case len(text) >= 5 && isDigit(text[3]):
		minutes, n = twoDigits(text[3:]), 5
	}
	if hours < 0 || hours > maxOffsetHours || minutes < 0 || minutes > 59 {
		return 0, 0
	}
	if offset = int64(hours*60+minutes) * Minute; text[0] == '-' {
		offset = -offset
	}
	return offset, n
}

// digitPairs matches eight bytes with a layout that has '0' for each digit and
// a separator under each 0xff of the mask. Byte i of the result is the
// two-digit number that starts at byte i of the text.
func digitPairs(text []byte, layout string, separators uint64) (uint64, bool) {
	const ones = 0x0101010101010101
	w := binary.LittleEndian.Uint64(text) ^ binary.LittleEndian.Uint64([]byte(layout))
	return w*10 + w>>8, (w|(w+6*ones))&(0xf0*ones)|w&separators == 0
}

// twoDigits returns -1 unless text starts with two digits.
func twoDigits(text []byte) int {
	if !isDigit(text[0]) || !isDigit(text[1]) {
		return -1
	}
	return int(text[0]-'0')*10 + int(text[1]-'0')
}
