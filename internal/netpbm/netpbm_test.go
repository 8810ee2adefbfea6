package netpbm

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

func read(data []byte) (Header, []byte, error) {
	h, err := ReadHeader(data)
	if err != nil {
		return h, nil, err
	}
	samples, err := h.Samples(data)
	return h, samples, err
}

var good = []struct {
	name, file         string
	width, height, max int
	samples            string
}{
	{"plain bitmap", "P1\n3 2\n1 0 1\n010", 3, 2, 1, "\x00\x01\x00\x01\x00\x01"},
	{"plain grey", "P2 2 1 100\n0 100\n", 2, 1, 100, "\x00\x64"},
	{"plain deep grey", "P2 2 1 1000\n1 #c\n 1000", 2, 1, 1000, "\x01\x00\xe8\x03"},
	{"plain colour", "P3 1 1 255 1 2 3", 1, 1, 255, "\x01\x02\x03"},
	{"bitmap with padded rows", "P4 3 2\n\xbf\x40", 3, 2, 1, "\x00\x01\x00\x01\x00\x01"},
	{"grey", "P5\n2 1\n255\nab", 2, 1, 255, "ab"},
	{"deep grey", "P5 2 1 65535\n\x01\x02\xff\xfe", 2, 1, 65535, "\x02\x01\xfe\xff"},
	{"colour", "P6 1 1 255\nabc", 1, 1, 255, "abc"},
	{"comments everywhere", "P5#a\n#b\n2#c\n1 #d\r255#e\nab", 2, 1, 255, "ab"},
	{"comment on a line after the maxval", "P5 2 1 255\n#e\na ", 2, 1, 255, "a "},
	{"comment, then the white space, and a black last pixel", "P5 2 1 255#e\n\na\x00", 2, 1, 255, "a\x00"},
	{"space after the maxval", "P5 2 1 255 \na ", 2, 1, 255, "a "},
	{"first pixel a space", "P5 2 1 255\n b", 2, 1, 255, " b"},
	{"first pixel a line feed", "P5 2 1 255\n\nb", 2, 1, 255, "\nb"},
	{"first pixel a hash", "P5 3 1 255\n#\nb", 3, 1, 255, "#\nb"},
	{"first pixel a line feed, and one at the end", "P5 2 1 255\n\nb\n", 2, 1, 255, "\nb"},
	{"CR header, first pixel a line feed", "P5\r2 1\r255\r\nb", 2, 1, 255, "\nb"},
	{"CRLF header", "P5\r\n3 1\r\n255\r\n\r\nb", 3, 1, 255, "\r\nb"},
	{"CRLF header and a final CRLF", "P5\r\n2 1\r\n255\r\nab\r\n", 2, 1, 255, "ab"},
	{"one-line CRLF header", "P5 2 1 255\r\nab", 2, 1, 255, "ab"},
	{"two images", "P5 2 1 255\nabP5 1 1 255\nc", 2, 1, 255, "ab"},
}

func TestRead(t *testing.T) {
	for _, c := range good {
		h, samples, err := read([]byte(c.file))
		if err != nil || h.Width != c.width || h.Height != c.height || h.Max != c.max || string(samples) != c.samples {
			t.Errorf("%s: got %+v, %q, %v; want %q", c.name, h, samples, err, c.samples)
		}
	}
}

var refused = map[string]string{
	"P1 is the first person":            "does not start",
	"P5 0 1 255\n":                      "width",
	"P5 99999999999999999999 1 255\n":   "width",
	"P5 1 -1 255\n":                     "height",
	"P5 1 1 65536\nab":                  "maxval",
	"P5 1 1 255":                        "white space",
	"P5 2 2 255\nabc":                   "3 of 4 bytes",
	"P5\r\n2 1\r\n255\r\na":             "1 of 2 bytes",
	"P6 100000000 100000000 65535\nabc": "cut short",
	"P2 100000000 100000000 9 1":        "cut short",
	"P5 2 1 255\nabcd":                  "4 bytes of pixels where its header calls for 2",
	"P5 1 1 15\n\x10":                   "above the header's maxval",
	"P5 1 1 256\n\x01\x01":              "above the header's maxval",
	"P2 2 1 9 1 x":                      "sample 2",
	"P1 2 1 12":                         "sample 2",
	"P2 1 1 9 1 2":                      "more than",
	"P5\r\n3 1\r\n255\r\na\r\nb":        "text-mode",
	"P5\r\n2 1\r\n255\r\na\r\n":         "text-mode",
	"P5\r\n2 1\r\n255\r\n\r\nb":         "text-mode",
}

func TestRefusals(t *testing.T) {
	for file, want := range refused {
		if _, samples, err := read([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v; want an error with %q", file, samples, err, want)
		}
	}
}

// FuzzRead takes its input first as a file, which is refused or read whole, and then as the pixels of a file,
// which come back exactly unless a text-mode transfer has damaged them.
func FuzzRead(f *testing.F) {
	for _, c := range good {
		f.Add([]byte(c.file))
	}
	for file := range refused {
		f.Add([]byte(file))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if h, samples, err := read(data); err == nil {
			if int64(len(samples)) != h.count()*int64(h.sampleBytes()) || len(samples) > 8*len(data) {
				t.Fatalf("%d bytes of samples for %+v", len(samples), h)
			}
		}
		if len(data) == 0 {
			return
		}
		for _, header := range []string{"P5\n%d 1\n255\n", "P5\r\n%d 1\r\n255\r\n", "P5 %d 1 255 "} {
			if _, samples, err := read(append(fmt.Appendf(nil, header, len(data)), data...)); err != nil || !bytes.Equal(samples, data) {
				t.Fatalf("after %q: got %q, %v", header, samples, err)
			}
		}
		damaged := bytes.ReplaceAll(fmt.Appendf(nil, "P5\n%d 1\n255\n%s", len(data), data), []byte("\n"), crlf)
		if _, _, err := read(damaged); (err != nil) != bytes.Contains(data, []byte("\n")) {
			t.Fatalf("after a text-mode transfer: got error %v", err)
		}
	})
}
