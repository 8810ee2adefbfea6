package table

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"
	"github.com/klauspost/compress/zstd"
)

// The Parquet library sizes slices by the counts in a file before it reads what they count. One damaged byte can then ask
// for more memory than there is, which no program survives. So this file looks at those counts first, and panics at a false one.

// thriftField names a number in a Thrift struct by the id of the field that it is inside, or 0, and by its own id.
type thriftField [2]int16

// The fields of parquet.thrift's FileMetaData and PageHeader that hold counts.
var (
	schemaChildren                     = thriftField{2, 5}
	pageUnpacked, pagePacked           = thriftField{0, 2}, thriftField{0, 3}
	pageChecksum                       = thriftField{0, 4}
	dictionaryValues                   = thriftField{7, 1}
	definitionBytes, repetitionBytes   = thriftField{8, 5}, thriftField{8, 6}
	valuesInPage, valuesInVersion2Page = thriftField{5, 1}, thriftField{8, 1}
)

// takeCounts reads the Thrift struct at the start of data. It returns the largest int32 of each field, and the bytes that follow.
func takeCounts(data []byte) (counts map[thriftField]int, rest []byte) {
	const maxDepth = 2 // below which no count matters
	ctx, buffer := context.Background(), bytes.NewBuffer(data)
	in := thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: buffer}, nil)
	counts = map[thriftField]int{}
	var read func(kind thrift.TType, at thriftField, depth int) error
	read = func(kind thrift.TType, at thriftField, depth int) error {
		switch {
		case kind == thrift.I32:
			n, err := in.ReadI32(ctx)
			counts[at] = max(counts[at], int(n))
			if at == pageChecksum { // whose sign is just another bit
				counts[at] = int(n)
			}
			return err
		case kind == thrift.LIST:
			element, length, err := in.ReadListBegin(ctx)
			for i := 0; i < length && err == nil; i++ {
				if element == thrift.STRUCT {
					err = read(element, at, depth)
				} else {
					err = thrift.SkipDefaultDepth(ctx, in, element)
				}
			}
			return err
		case kind != thrift.STRUCT || depth == maxDepth:
			return thrift.SkipDefaultDepth(ctx, in, kind)
		}
		_, _ = in.ReadStructBegin(ctx) // which reads nothing
		for {
			_, kind, id, err := in.ReadFieldBegin(ctx)
			if err != nil {
				return err
			}
			if kind == thrift.STOP {
				return in.ReadStructEnd(ctx)
			}
			if err := read(kind, thriftField{at[1], id}, depth+1); err != nil {
				return err
			}
		}
	}
	if err := read(thrift.STRUCT, thriftField{}, 0); err != nil {
		panic(err)
	}
	return counts, buffer.Bytes()
}

// checkFooter makes sure that the footer's lists are as long as they claim. Its length and the magic bytes follow it.
func checkFooter(data []byte) {
	if !bytes.HasSuffix(data, []byte("PAR1")) {
		panic("no footer")
	}
	end := len(data) - 8
	footer := data[end-int(le.Uint32(data[end:])) : end]
	if counts, _ := takeCounts(footer); counts[schemaChildren] > len(footer) {
		panic("too many columns")
	}
}

// checkPages makes sure that each page of a column has room for what its header counts.
// It also tests the checksums that some writers add, which the library passes over.
func checkPages(data []byte, chunk *metadata.ColumnChunkMetaData) {
	start := chunk.DataPageOffset()
	if dictionary := chunk.DictionaryPageOffset(); chunk.HasDictionaryPage() && dictionary > 0 {
		start = min(start, dictionary)
	}
	pages := data[start:len(data):len(data)]
	for values := int64(0); values < chunk.NumValues(); {
		counts, rest := takeCounts(pages)
		if sum := uint32(counts[pageChecksum]); sum != 0 && sum != crc32.ChecksumIEEE(rest[:counts[pagePacked]]) {
			panic("a page has the wrong checksum")
		}
		packed, claimed := rest[counts[definitionBytes]+counts[repetitionBytes]:counts[pagePacked]], uint64(0)
		switch chunk.Compression() {
		case compress.Codecs.Snappy:
			claimed, _ = binary.Uvarint(packed)
		case compress.Codecs.Zstd:
			var frame zstd.Header
			_ = frame.Decode(packed) // the library reports a bad frame
			claimed = frame.FrameContentSize
		}
		// A page of version 2 may be stored as it is, and then its first bytes claim nothing.
		isStored := counts[valuesInVersion2Page] > 0 && counts[pagePacked] == counts[pageUnpacked]
		if claimed > uint64(counts[pageUnpacked]) && !isStored || counts[dictionaryValues] > 8*counts[pageUnpacked] {
			panic("a page holds less than it claims")
		}
		pages, values = rest[counts[pagePacked]:], values+int64(counts[valuesInPage]+counts[valuesInVersion2Page])
	}
}
