package store

import (
	"encoding/binary"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/runpipe/internal/openfiles"
	"example.com/runpipe/internal/wire"
)

// A pack is a file that holds many entries:
//
//	uint64      the directory's length
//	directory   the dataset's name, then each entry's key, digest, length and label
//	body        the entries in the directory's order, end to end
//
// The file's name holds the digest of the directory. An empty label repeats the one before.
type pack struct {
	store   *Store
	path    string // empty if it could not be written, and is only in memory
	dataset string
	offsets []int64  // in the file, of each entry and of the end
	digests []Digest // of the entries
	isNew   bool     // this process made the file, which therefore needs no check
	body    []byte   // nil unless it is held in memory

	file File // nil unless it stays open between reads

	// Each of these happens at most once.
	using, opening, closing, checking, losing sync.Once
	lost                                      atomic.Bool
}

// An entry is a line of a pack's directory. It stands for one step's output, or for what is kept of one image.
type entry struct {
	key    Key
	digest Digest
	label  string // the settings, for listings
	size   int64
}

// lengthBytes is the size of the number that starts a pack.
const lengthBytes = 8

// setEntries records where the entries lie, given where the first one starts.
func (p *pack) setEntries(entries []entry, start int64) {
	p.offsets, p.digests = make([]int64, len(entries)+1), make([]Digest, len(entries))
	p.offsets[0] = start
	for i, e := range entries {
		p.offsets[i+1] = p.offsets[i] + e.size
		p.digests[i] = e.digest
	}
}

// size returns the length of the entries from first up to end.
func (p *pack) size(first, end int) int64 { return p.offsets[end] - p.offsets[first] }

func (p *pack) len() int { return len(p.offsets) - 1 }

// writePack publishes entries in dir, under the stage and kind of name. Their content lies end to end in body.
// It returns a pack even with an error, for a caller that can hold the body in memory instead.
func (s *Store) writePack(dir string, name fileName, dataset string, entries []entry, body []byte) (*pack, error) {
	head := wire.AppendString(make([]byte, lengthBytes, 256+40*len(entries)), dataset)
	rest := body
	for i := range entries {
		e := &entries[i]
		e.digest = Sum(rest[:e.size])
		rest = rest[e.size:]
		label := e.label
		if i > 0 && label == entries[i-1].label {
			label = ""
		}
		head = append(head, e.key[:]...)
		head = append(head, e.digest[:]...)
		head = wire.AppendInt(head, int(e.size))
		head = wire.AppendString(head, label)
	}
	binary.LittleEndian.PutUint64(head, uint64(len(head)-lengthBytes))
	name.digest = Sum(head[lengthBytes:])

	p := &pack{store: s, dataset: dataset}
	p.setEntries(entries, int64(len(head)))
	isNew, err := s.publish(dir, &name, func(file io.Writer) error {
		if _, err := file.Write(head); err != nil {
			return err
		}
		_, err := file.Write(body)
		return err
	})
	if err == nil {
		p.path, p.isNew = filepath.Join(dir, name.String()), isNew
	}
	return p, err
}

// readPack verifies and parses a pack's directory. It reads none of the entries, and leaves no file open.
func (s *Store) readPack(path string) (*pack, []entry, error) {
	const leastEntryBytes = 34
	directory, fileSize, err := s.readDirectory(path)
	if err != nil {
		return nil, nil, err
	}
	fields := wire.NewReader(directory)
	p := &pack{store: s, path: path, dataset: fields.String()}
	entries := make([]entry, 0, len(directory)/leastEntryBytes)
	var e entry
	for fields.More() {
		fields.Fill(e.key[:])
		fields.Fill(e.digest[:])
		e.size = int64(fields.Int())
		if label := fields.Bytes(); len(label) > 0 {
			e.label = string(label)
		}
		entries = append(entries, e)
	}
	p.setEntries(entries, lengthBytes+int64(len(directory)))
	if fields.Err() != nil || p.offsets[p.len()] != fileSize {
		return nil, nil, errDamaged
	}
	return p, entries, nil
}

func (s *Store) readDirectory(path string) (directory []byte, fileSize int64, err error) {
	file, fileSize, err := openSized(s.FS, path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	var prefix [lengthBytes]byte
	if err := readFully(file, prefix[:], 0); err != nil {
		return nil, 0, err
	}
	length := binary.LittleEndian.Uint64(prefix[:])
	if length > uint64(fileSize) {
		return nil, 0, errDamaged
	}
	directory = make([]byte, length)
	if err := readFully(file, directory, lengthBytes); err != nil {
		return nil, 0, err
	}
	if name, _ := parseFileName(filepath.Base(path)); Sum(directory) != name.digest {
		return nil, 0, errDamaged
	}
	return directory, fileSize, nil
}

// readFully fills dst from a file. A file that ends too soon is damaged.
func readFully(file File, dst []byte, offset int64) error {
	_, err := file.ReadAt(dst, offset)
	if errors.Is(err, io.EOF) {
		return errDamaged
	}
	return err
}

// readAt fills dst from an offset in the pack's file, and checks nothing.
func (p *pack) readAt(dst []byte, offset int64) error {
	if p.body != nil {
		copy(dst, p.body[offset-p.offsets[0]:])
		return nil
	}
	p.opening.Do(p.keepOpen)
	if p.file != nil {
		return readFully(p.file, dst, offset)
	}
	file, err := p.store.FS.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	return readFully(file, dst, offset)
}

// keepOpen opens the file until the pack or its store is closed, if the limit on open files allows.
func (p *pack) keepOpen() {
	if !openfiles.Keep() {
		return
	}
	file, err := p.store.FS.Open(p.path)
	if err != nil { // The read tries again, and reports it.
		openfiles.Release()
		return
	}
	p.file = file
	p.store.open.Store(p, nil)
}

// close closes the file, if that was kept open. A read of it that is under way fails.
func (p *pack) close() {
	p.opening.Do(func() {})
	p.closing.Do(func() {
		if p.file != nil {
			p.file.Close()
			openfiles.Release()
			p.store.open.Delete(p)
		}
	})
}

// read returns the verified entries from first up to end, end to end. It uses buf's storage if that is large enough.
func (p *pack) read(first, end int, buf []byte) ([]byte, error) {
	size := p.size(first, end)
	if int64(cap(buf)) < size {
		buf = make([]byte, size)
	}
	buf = buf[:size]
	if err := p.readAt(buf, p.offsets[first]); err != nil {
		return nil, err
	}
	for i := first; i < end; i++ {
		if Sum(buf[p.size(first, i):p.size(first, i+1)]) != p.digests[i] {
			return nil, errDamaged
		}
	}
	return buf, nil
}

// verify checks every entry, and holds only a few in memory at a time.
func (p *pack) verify() (err error) {
	const pieceBytes = 256 << 10
	var buf []byte
	for first := 0; first < p.len() && err == nil; {
		beyond, _ := slices.BinarySearch(p.offsets, p.offsets[first]+pieceBytes)
		end := max(beyond-1, first+1)
		buf, err = p.read(first, end, buf)
		first = end
	}
	return err
}

// repack replaces a pack by one with those of its entries that are sound and wanted, and returns the new one's path.
// The old pack goes even if there is no new one, for lack of entries or of space. The path is then empty.
func (s *Store) repack(path string, wanted func(Key) bool) (newPath string, err error) {
	if old, entries, err := s.readPack(path); err == nil {
		var kept []entry
		var body []byte
		for i, e := range entries {
			if !wanted(e.key) {
				continue
			}
			if data, err := old.read(i, i+1, nil); err == nil {
				kept = append(kept, e)
				body = append(body, data...)
			}
		}
		old.close()
		if len(kept) == len(entries) {
			return path, nil
		}
		if len(kept) > 0 {
			name, _ := parseFileName(filepath.Base(path))
			rewritten, _ := s.writePack(filepath.Dir(path), name, old.dataset, kept, body)
			newPath = rewritten.path
		}
	}
	if err := s.FS.Remove(path); !vanished(err) {
		return newPath, err
	}
	return newPath, nil
}

// salvage reports a pack that could not be read. If it is damaged, its sound entries move to a new pack.
func (s *Store) salvage(path string, cause error) {
	if errors.Is(cause, errDamaged) && !s.ReadOnly {
		_, _ = s.repack(path, func(Key) bool { return true }) // What is not saved is computed again.
	}
	s.discard(path, cause)
}
