package store

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"path/filepath"
	"sync"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/wire"
)

// A pack holds many entries in one file:
//
//	uint64      the directory's length
//	directory   the dataset's name, then each entry's key, digest, length and label
//	entries     in the directory's order, end to end
//
// The file's name holds the digest of the directory. An empty label repeats the one before.

// entry is one step's output, or one image's record, in a pack.
type entry struct {
	key    Key
	digest Digest
	label  string // the step's settings, for listings
	size   int64

	pack   string // the file's name; empty while the entry is pending
	offset int64
	data   []byte // held only while the entry is pending
}

var packWriters = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 256<<10) }}

// writePack publishes pending entries in dir, as a pack with the stage and kind of name. It sets
// their offsets, and returns the pack's whole name. The body is their data, in one piece or many.
func (s *Store) writePack(dir string, name fileName, dataset string, entries []entry, body ...[]byte) (fileName, error) {
	const prefixBytes = 8
	head, label := wire.AppendString(make([]byte, prefixBytes, 256+40*len(entries)), dataset), ""
	for i := range entries {
		e := &entries[i]
		head = wire.AppendInt(append(append(head, e.key[:]...), e.digest[:]...), int(e.size))
		if e.label == label {
			head = wire.AppendString(head, "")
		} else {
			head, label = wire.AppendString(head, e.label), e.label
		}
	}
	binary.LittleEndian.PutUint64(head, uint64(len(head)-prefixBytes))
	offset := int64(len(head))
	for i := range entries {
		entries[i].offset = offset
		offset += entries[i].size
	}
	name.digest = Sum(head[prefixBytes:])
	return s.publish(dir, func(file File) (fileName, error) {
		out := packWriters.Get().(*bufio.Writer) // it keeps its first error for Flush
		defer packWriters.Put(out)
		out.Reset(file)
		_, _ = out.Write(head)
		for _, piece := range body {
			_, _ = out.Write(piece)
		}
		return name, out.Flush()
	})
}

// openPack is an open pack whose directory is sound.
type openPack struct {
	File
	name    fileName
	dataset string
	entries []entry
}

// readPack opens a pack, and verifies and parses its directory. The caller closes it.
func readPack(fsys FS, path string) (*openPack, error) {
	file, size, err := openSized(fsys, path)
	if err != nil {
		return nil, err
	}
	p := &openPack{File: file}
	p.name, _ = parseFileName(filepath.Base(path))
	if err := p.readDirectory(size); err != nil {
		file.Close()
		return nil, err
	}
	return p, nil
}

// listPack is [readPack] for a caller that wants only the directory.
func listPack(fsys FS, path string) (dataset string, entries []entry, err error) {
	p, err := readPack(fsys, path)
	if err != nil {
		return "", nil, err
	}
	p.Close()
	return p.dataset, p.entries, nil
}

func (p *openPack) readDirectory(size int64) error {
	const leastEntryBytes = 34
	var prefix [8]byte
	if size < int64(len(prefix)) {
		return errDamaged
	}
	if _, err := p.ReadAt(prefix[:], 0); err != nil {
		return err
	}
	length := binary.LittleEndian.Uint64(prefix[:])
	if length > uint64(size-8) {
		return errDamaged
	}
	directory := make([]byte, length)
	if _, err := p.ReadAt(directory, 8); err != nil {
		return err
	}
	if Sum(directory) != p.name.digest {
		return errDamaged
	}
	r, e := wire.NewReader(directory), entry{pack: p.name.String(), offset: 8 + int64(length)}
	p.dataset, p.entries = r.String(), make([]entry, 0, length/leastEntryBytes)
	for ; r.More(); e.offset += e.size {
		r.Fill(e.key[:])
		r.Fill(e.digest[:])
		e.size = int64(r.Int())
		if label := r.Bytes(); len(label) > 0 {
			e.label = string(label)
		}
		p.entries = append(p.entries, e)
	}
	if r.Err() != nil || e.offset != size {
		return errDamaged
	}
	return nil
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

// verifyInPieces is the bytes at a time that [openPack.verify] takes from a pack that is not to be held.
const verifyInPieces = 256 << 10

// verify checks every entry, reading about so many bytes at a time. It returns the last bytes
// that it read, which are all the entries end to end if the piece is large enough.
func (p *openPack) verify(piece int64) ([]byte, error) {
	var buf []byte
	for rest := p.entries; len(rest) > 0; {
		n, size := 1, rest[0].size
		for ; n < len(rest) && size+rest[n].size <= piece; n++ {
			size += rest[n].size
		}
		if int64(cap(buf)) < size {
			buf = make([]byte, size)
		}
		buf = buf[:size]
		if _, err := io.ReadFull(io.NewSectionReader(p, rest[0].offset, size), buf); err != nil {
			return nil, err
		}
		for i := range rest[:n] {
			if e := &rest[i]; Sum(buf[e.offset-rest[0].offset:][:e.size]) != e.digest {
				return nil, errDamaged
			}
		}
		rest = rest[n:]
	}
	return buf, nil
}

// repack replaces a pack by one that holds those of its entries that are sound and wanted. It returns
// them, in their new places. The old pack goes even if no new one can be written.
func (s *Store) repack(path string, wanted func(Key) bool) ([]entry, error) {
	var kept []entry
	if p, err := readPack(s.FS, path); err == nil {
		for _, e := range p.entries {
			if wanted(e.key) {
				if e.data, err = e.read(p); err == nil {
					kept = append(kept, e)
				}
			}
		}
		p.Close()
		if len(kept) == len(p.entries) {
			return p.entries, nil
		}
		kept = s.publishEntries(filepath.Dir(path), p.name, p.dataset, kept)
	}
	if err := s.FS.Remove(path); !vanished(err) {
		return kept, err
	}
	return kept, nil
}

// publishEntries is [Store.writePack] that returns the entries as the pack holds them, or none if it failed.
func (s *Store) publishEntries(dir string, name fileName, dataset string, entries []entry) []entry {
	if len(entries) == 0 {
		return nil
	}
	name, err := s.writePack(dir, name, dataset, entries, slice.Map(entries, func(e entry) []byte { return e.data })...)
	if err != nil {
		return nil
	}
	packName := name.String()
	for i := range entries {
		entries[i].pack, entries[i].data = packName, nil
	}
	return entries
}

// salvage reports a pack that could not be read. If it is damaged, its sound entries move to a new pack, and are returned.
func (s *Store) salvage(path string, cause error) (sound []entry) {
	if errors.Is(cause, errDamaged) && !s.ReadOnly {
		sound, _ = s.repack(path, func(Key) bool { return true })
	}
	s.discard(path, cause)
	return sound
}
