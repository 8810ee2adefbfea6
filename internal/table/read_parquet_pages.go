package table

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
)

// columnPages hands the library a column's unpacked pages. Like [checkPages], it panics at a false count.
type columnPages struct {
	file.PageReader
	levels file.LevelInfo
	// left counts the values still to come. With lists in pages of version 2, the library would look for a page after the last, and fail.
	left int64
}

func (c *columnPages) Next() bool {
	if c.left == 0 || !c.PageReader.Next() {
		return false
	}
	page, ok := c.Page().(file.DataPage)
	if !ok {
		return true
	}
	c.left -= int64(page.NumValues())
	if c.left < 0 {
		panic("a page claims more values than its column has")
	}
	most := uint64(page.NumValues())
	switch parquet.Encoding(page.Encoding()) {
	case parquet.Encodings.DeltaBinaryPacked, parquet.Encodings.DeltaLengthByteArray:
		skipDeltas(c.valuesOf(page), most)
	case parquet.Encodings.DeltaByteArray: // the lengths of the prefixes, and then those of the suffixes
		skipDeltas(skipDeltas(c.valuesOf(page), most), most)
	}
	return true
}

// valuesOf returns what follows a page's repetition and definition levels.
func (c *columnPages) valuesOf(page file.DataPage) []byte {
	data := page.Data()
	if page, ok := page.(*file.DataPageV2); ok {
		return data[page.RepetitionLevelByteLen()+page.DefinitionLevelByteLen():]
	}
	for _, highest := range []int16{c.levels.RepLevel, c.levels.DefLevel} {
		if highest > 0 {
			data = data[4+le.Uint32(data):]
		}
	}
	return data
}

// skipDeltas returns what follows a run of at most so many delta-encoded numbers. The run has a header and then blocks.
// A block is its least delta, the width in bits of each of its miniblocks, and those miniblocks that hold any number.
func skipDeltas(data []byte, most uint64) []byte {
	const largestBlock = 1 << 20 // writers use from 128 to 2048
	if len(data) == 0 {          // a page of nulls
		return nil
	}
	take := func() uint64 {
		number, size := binary.Uvarint(data)
		if size <= 0 {
			panic("a page ends among its deltas")
		}
		data = data[size:]
		return number
	}
	block, miniblocks, count, _ := take(), take(), take(), take()
	if block > largestBlock || miniblocks == 0 || miniblocks > block || count > most {
		panic("a page holds fewer deltas than it claims")
	}
	for passed := uint64(1); passed < count; { // the header holds the first number
		take()
		widths := data[:miniblocks]
		data = data[miniblocks:]
		for _, width := range widths {
			if passed < count {
				data = data[min(uint64(width)*block/miniblocks/8, uint64(len(data))):] // some writers do not pad the last
				passed += block / miniblocks
			}
		}
	}
	return data
}
