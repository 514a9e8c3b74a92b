package editor

import (
	"bufio"
	"strings"
)

// key is some text to insert or, if it has a name, a command: ^A with Ctrl, M-b with Alt, or one of those below.
type key struct{ name, text string }

const (
	enter         = "enter"
	backspace     = "backspace"
	forwardDelete = "delete"
	up            = "up"
	down          = "down"
	left          = "left"
	right         = "right"
	home          = "home"
	end           = "end"
	unknown       = "unknown"
)

const (
	escape = 0x1b
	// Between these two, a terminal marks what is pasted, so that its line ends run nothing.
	bracketPastes, unbracketPastes = "\x1b[?2004h", "\x1b[?2004l"
	pasteStart, pasteEnd           = "200~", "\x1b[201~"
)

// sequences names what follows ESC [ or ESC O.
var sequences = map[string]string{
	"A": up, "B": down, "C": right, "D": left, "H": home, "F": end,
	"1~": home, "7~": home, "4~": end, "8~": end, "3~": forwardDelete,
	"1;5C": "M-f", "1;3C": "M-f", "1;5D": "M-b", "1;3D": "M-b",
}

func readKey(in *bufio.Reader) (key, error) {
	r, _, err := in.ReadRune()
	alt := false
	for err == nil && r == escape {
		r, _, err = in.ReadRune()
		alt = true
	}
	var k key
	switch {
	case err != nil:
		return k, err
	case alt && (r == '[' || r == 'O'):
		return readSequence(in)
	case r == '\r' || r == '\n':
		k.name = enter
	case r == 0x7f || r == '\b':
		k.name = backspace
	case r < ' ' && r != '\t':
		return key{name: "^" + string('@'+r)}, nil
	default:
		k.text = string(r)
	}
	if alt {
		k = key{name: "M-" + k.name + k.text}
	}
	return k, nil
}

func readSequence(in *bufio.Reader) (key, error) {
	var sequence []byte
	for final := false; !final; {
		c, err := in.ReadByte()
		if err != nil {
			return key{}, err
		}
		sequence, final = append(sequence, c), c >= '@' || c < ' '
	}
	if name, ok := sequences[string(sequence)]; ok {
		return key{name: name}, nil
	} else if string(sequence) != pasteStart {
		return key{name: unknown}, nil
	}
	var pasted strings.Builder
	for !strings.HasSuffix(pasted.String(), pasteEnd) {
		part, err := in.ReadString('~')
		if err != nil {
			return key{}, err
		}
		pasted.WriteString(part)
	}
	return key{text: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimSuffix(pasted.String(), pasteEnd))}, nil
}
