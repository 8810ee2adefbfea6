package exif

import (
	"bytes"
	"testing"
)

const (
	// Orientation is the short 6.
	little = "II*\x00\x08\x00\x00\x00" + "\x01\x00" + "\x12\x01\x03\x00\x01\x00\x00\x00\x06\x00\x00\x00"
	// Orientation is the long 8, and SampleFormat three shorts at an offset.
	big = "MM\x00*\x00\x00\x00\x08" + "\x00\x02" + "\x01\x12\x00\x04\x00\x00\x00\x01\x00\x00\x00\x08" +
		"\x01\x53\x00\x03\x00\x00\x00\x03\x00\x00\x00\x22" + "\x00\x03\x00\x03\x00\x03"
)

var containers = []struct {
	name   string
	find   func([]byte) Block
	before string
}{
	{"TIFF", func(b []byte) Block { return b }, ""},
	{"JPEG", FromJPEG, "\xff\xd8" + "\xff\xe1\x00\x06http" + "\xff\xff\xe1\x00\x40" + prefix},
	{"JPEG with stray bytes", FromJPEG, "\xff\xd8" + "\xff\xe0\x00\x02" + "\x00\xda\xff\x00" + "\xff\xe1\x00\x40" + prefix},
	{"PNG", FromPNG, "\x89PNG\r\n\x1a\n" + "\x00\x00\x00\x01tEXtaCRC!" + "\x00\x00\x00\x40eXIf"},
	{"WebP", FromWebP, "RIFFsizeWEBP" + "VP8X\x01\x00\x00\x00a\x00" + "EXIF\x40\x00\x00\x00" + prefix},
}

func TestInt(t *testing.T) {
	for _, c := range containers {
		for _, want := range []struct {
			block string
			tag   Tag
			value int
		}{
			{little, Orientation, 6},
			{little, Planar, -1},
			{little[:len(little)-1], Orientation, -1},
			{big, Orientation, 8},
			{big, SampleFormat, 3},
			{big[:len(big)-5], SampleFormat, -1},
		} {
			if got := c.find([]byte(c.before+want.block)).Int(want.tag, -1); got != want.value {
				t.Errorf("%s holding %q: tag %d is %d, want %d", c.name, want.block, want.tag, got, want.value)
			}
		}
	}
}

func TestWith(t *testing.T) {
	for block, was := range map[string]int{little: 6, big: 8} {
		b := Block(block)
		if got, kept := b.With(Orientation, 3).Int(Orientation, -1), b.Int(Orientation, -1); got != 3 || kept != was {
			t.Errorf("%q: the copy has %d, and the original %d", block, got, kept)
		}
	}
}

func FuzzOrientation(f *testing.F) {
	for _, c := range containers {
		f.Add([]byte(c.before + little))
		f.Add([]byte(c.before + big))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, c := range containers {
			block := c.find(data)
			if !bytes.HasSuffix(data, block) {
				t.Fatalf("%s: the block is not a part of the file", c.name)
			}
			hasTag := bytes.Contains(block, []byte("\x12\x01")) || bytes.Contains(block, []byte("\x01\x12"))
			if got := block.Int(Orientation, -1); got != -1 && !hasTag {
				t.Fatalf("%s: found orientation %d without its tag", c.name, got)
			}
			if bytes.HasPrefix(data, []byte(prefix)) {
				continue // within a file, it would have the prefix twice
			}
			if got, want := c.find(append([]byte(c.before), data...)).Int(Orientation, -1), Block(data).Int(Orientation, -1); got != want {
				t.Fatalf("orientation is %d within %s, and %d alone", got, c.name, want)
			}
		}
	})
}
