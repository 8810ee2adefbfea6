package imagefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/jpeg"
	"io"
	"slices"
	"sync"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/exif"
)

func decodeJPEG(data []byte) (stages.Gray, error) {
	m, err := decodeWith(data, jpeg.DecodeConfig, jpeg.Decode)
	if errors.Is(err, jpeg.FormatError("uninitialized Huffman table")) { // a webcam's frame relies on the standard ones
		data = slices.Concat(data[:2], standardTables(), data[2:])
		m, err = decodeWith(data, jpeg.DecodeConfig, jpeg.Decode)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) { // perhaps only the end marker is missing
		// Zeros decode as blocks, so those that fill an unfinished download must go. A whole scan may end in a few.
		const ownZeros = 2
		data = data[:min(len(data), len(bytes.TrimRight(data, "\x00"))+ownZeros)]
		if m, err = decodeWith(slices.Concat(data, []byte("\xff\xd9")), jpeg.DecodeConfig, jpeg.Decode); err != nil || !hasAllScans(data) {
			err = io.ErrUnexpectedEOF
		}
	}
	if feature, ok := errors.AsType[jpeg.UnsupportedError](err); ok {
		if feature == "unknown marker" {
			feature = "arithmetic or lossless coding"
		}
		err = unsupported("this kind of JPEG (" + string(feature) + ")")
	}
	if errors.Is(err, jpeg.FormatError("missing 0xff00 sequence")) {
		err = errors.New("its data stops before the picture is whole, so the file is cut short or damaged")
		// The library miscounts the restart interval in a progressive file whose colour is subsampled.
		const progressive, restartInterval = "\xff\xc2\x00\x11", "\xff\xdd\x00\x04"
		if bytes.Contains(data, []byte(progressive)) && bytes.Contains(data, []byte(restartInterval)) {
			err = unsupported("progressive colour JPEG with restart markers")
		}
	}
	const quantizationTable = "\xff\xdb"
	if err == nil && !bytes.Contains(data, []byte(quantizationTable)) { // the library would give a flat grey
		err = errors.New("it has no quantization table")
	}
	if err != nil {
		return stages.Gray{}, err
	}
	return upright(toGray(m), exif.FromJPEG(data)), nil
}

// standardTables returns the segment with the Huffman tables of the standard's Annex K, which the library's encoder always writes.
var standardTables = sync.OnceValue(func() []byte {
	var file bytes.Buffer
	_ = jpeg.Encode(&file, image.NewRGBA(image.Rect(0, 0, 1, 1)), nil) // a buffer takes every write
	segment := file.Bytes()[bytes.Index(file.Bytes(), []byte("\xff\xc4")):]
	return segment[:2+binary.BigEndian.Uint16(segment[2:])]
})

// hasAllScans reports whether a file's scans give the last bit of all 64 coefficients of every component.
// A progressive file that was cut between two scans decodes without an error, to a blurred picture.
func hasAllScans(data []byte) bool {
	const baseline, progressive, firstRestart, lastRestart, startOfScan, coefficients = 0xc0, 0xc2, 0xd0, 0xd7, 0xda, 64
	var frame byte
	missing := 0
	for at := 2; at+4 <= len(data); {
		marker := data[at+1]
		if data[at] != 0xff || marker == 0 || marker == 0xff || firstRestart <= marker && marker <= lastRestart {
			at++ // within a scan's data
			continue
		}
		end := min(len(data), at+2+max(2, int(binary.BigEndian.Uint16(data[at+2:]))))
		switch body := data[at+4 : end]; {
		case baseline <= marker && marker <= progressive && len(body) > 5:
			frame, missing = marker, coefficients*int(body[5])
		case marker != startOfScan || len(body) < 4:
		case frame != progressive:
			missing -= coefficients * int(body[0])
		case body[len(body)-1]&0x0f == 0: // a scan's header ends with its first and last coefficient, and the bit that it reaches
			missing -= int(body[0]) * (int(body[len(body)-2]) - int(body[len(body)-3]) + 1)
		}
		at = end
	}
	return missing <= 0
}
