package dataset

import (
	"fmt"

	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/align"
)

// infoLayout is in the key of the stored infos, so that none is misread after [load.Info] gains a field.
var infoLayout = fmt.Sprintf("%+v", load.Info{})

// info lists the stored fields of a [load.Info]. A new field takes one line here.
func (c *codec) info(i *load.Info) {
	c.text(&i.Format, &i.Problem)
	c.ints(&i.Original.Width, &i.Original.Height, &i.Native.Width, &i.Native.Height, &i.Brightest)
	c.bytes(i.Digest[:])
	c.face(&i.Face)
}

func encodeInfo(info *load.Info) []byte {
	c := codec{out: make([]byte, 0, 128)}
	c.info(info)
	return c.out
}

// decodeInfo reports whether data held a whole info.
func decodeInfo(data []byte, info *load.Info) bool {
	c := codec{in: wire.NewReader(data)}
	c.info(info)
	return c.in.Err() == nil
}

// codec reads fields if it has a reader and writes them if not, so that one list of fields serves both ways.
type codec struct {
	in  *wire.Reader
	out []byte
}

func (c *codec) text(fields ...*string) {
	for _, field := range fields {
		if c.in != nil {
			*field = c.in.String()
		} else {
			c.out = wire.AppendString(c.out, *field)
		}
	}
}

func (c *codec) ints(fields ...*int) {
	for _, field := range fields {
		if c.in != nil {
			*field = c.in.Int()
		} else {
			c.out = wire.AppendInt(c.out, *field)
		}
	}
}

// face takes a face that may be nil.
func (c *codec) face(field **align.Face) {
	present := 0
	if *field != nil {
		present = 1
	}
	if c.ints(&present); present == 0 {
		return
	}
	if c.in != nil {
		*field = new(align.Face)
	}
	for _, number := range (*field).Numbers() {
		value := []float64{*number}
		c.bytes(raw.Bytes(value))
		*number = value[0]
	}
}

// bytes takes a field of a fixed length. Package raw gives the bytes of an array of numbers.
func (c *codec) bytes(field []byte) {
	if c.in != nil {
		c.in.Fill(field)
	} else {
		c.out = append(c.out, field...)
	}
}
