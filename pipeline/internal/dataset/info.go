package dataset

import (
	"fmt"

	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/align"
)

// infoLayout is in the key of the stored infos, so that none is misread after [load.Info] gains a field.
var infoLayout = fmt.Sprintf("2 %+v", load.Info{})

func wholeNumbers(i *load.Info) [5]*int {
	return [...]*int{&i.Original.Width, &i.Original.Height, &i.Native.Width, &i.Native.Height, &i.Brightest}
}

// encodeInfo writes the texts, the whole numbers, the digest, and last the face if there is one.
func encodeInfo(info *load.Info) []byte {
	data := wire.AppendString(wire.AppendString(make([]byte, 0, 128), info.Format), info.Problem)
	for _, n := range wholeNumbers(info) {
		data = wire.AppendInt(data, *n)
	}
	data = append(data, info.Digest[:]...)
	if info.Face != nil {
		data = append(data, raw.Bytes(slice.Map(info.Face.Numbers(), func(n *float64) float64 { return *n }))...)
	}
	return data
}

// decodeInfo reports whether data held a whole info.
func decodeInfo(data []byte, info *load.Info) bool {
	r := wire.NewReader(data)
	info.Format, info.Problem = r.String(), r.String()
	for _, n := range wholeNumbers(info) {
		*n = r.Int()
	}
	r.Fill(info.Digest[:])
	if r.More() {
		info.Face = new(align.Face)
		for _, n := range info.Face.Numbers() {
			value := []float64{0}
			r.Fill(raw.Bytes(value))
			*n = value[0]
		}
	}
	return r.Err() == nil
}
