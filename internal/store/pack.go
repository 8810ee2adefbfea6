package store

import (
	"bufio"
	"encoding/binary"
	"io"
	"sync"

	"example.com/runpipe/internal/wire"
)

// A pack holds many small entries in one file:
//
//	uint64      the directory's length
//	directory   the dataset's name, then each entry's key, digest, length and label
//	entries     in the directory's order, end to end

// entry is one step's output in a pack.
type entry struct {
	key    Key
	digest Digest
	label  string // the step's settings, for listings
	size   int64

	pack   string // the file's name; empty while the entry is pending
	offset int64
	data   []byte // held only while the entry is pending
}

// draft is a pack that is still being filled.
type draft struct {
	stage   string
	entries []entry
	bytes   int64
}

var packWriters = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 256<<10) }}

// write writes the pack and sets its entries' offsets.
func (d *draft) write(w io.Writer, dataset string) (fileName, error) {
	directory := wire.AppendString(make([]byte, 0, 96*len(d.entries)), dataset)
	for _, e := range d.entries {
		directory = append(append(directory, e.key[:]...), e.digest[:]...)
		directory = wire.AppendString(wire.AppendInt(directory, int(e.size)), e.label)
	}
	// A bufio.Writer keeps its first error for Flush.
	out := packWriters.Get().(*bufio.Writer)
	defer packWriters.Put(out)
	out.Reset(w)
	_, _ = out.Write(binary.LittleEndian.AppendUint64(nil, uint64(len(directory))))
	_, _ = out.Write(directory)
	offset := int64(8 + len(directory))
	for i := range d.entries {
		d.entries[i].offset = offset
		offset += d.entries[i].size
		_, _ = out.Write(d.entries[i].data)
	}
	return fileName{stage: d.stage, digest: Sum(directory), kind: pack}, out.Flush()
}

// readDirectory verifies and parses a pack's directory.
func readDirectory(file File, size int64, name fileName) (dataset string, entries []entry, err error) {
	var prefix [8]byte
	if size < int64(len(prefix)) {
		return "", nil, errDamaged
	}
	if _, err := file.ReadAt(prefix[:], 0); err != nil {
		return "", nil, err
	}
	length := binary.LittleEndian.Uint64(prefix[:])
	if length > uint64(size-8) {
		return "", nil, errDamaged
	}
	directory := make([]byte, length)
	if _, err := file.ReadAt(directory, 8); err != nil {
		return "", nil, err
	}
	if Sum(directory) != name.digest {
		return "", nil, errDamaged
	}
	r, offset, packName := wire.NewReader(directory), 8+int64(length), name.String()
	dataset = r.String()
	for r.More() {
		e := entry{pack: packName, offset: offset}
		r.Fill(e.key[:])
		r.Fill(e.digest[:])
		e.size, e.label = int64(r.Int()), r.String()
		entries, offset = append(entries, e), offset+e.size
	}
	if r.Err() != nil || offset != size {
		return "", nil, errDamaged
	}
	return dataset, entries, nil
}

// read returns the entry's verified bytes from its pack.
func (e entry) read(file File) ([]byte, error) {
	data := make([]byte, e.size)
	if _, err := file.ReadAt(data, e.offset); err != nil {
		return nil, err
	}
	if Sum(data) != e.digest {
		return nil, errDamaged
	}
	return data, nil
}
