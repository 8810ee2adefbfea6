package tree

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/wire"
)

// Listings keeps a tar file's listing between runs, so that an unchanged archive need not be read from end to end.
type Listings interface {
	// Get returns what was put for an archive with this Stamp, or nil.
	Get(Stamp) []byte
	Put(Stamp, []byte)
}

// A listing is listingFormat, then a record for each member: its name, its tar type, its size, the offset of
// its content, the target of a link, and the start of its content. That start is all that labelling ever looks at:
// the whole of a list, the head of any other file that is not named as an image, and nothing of an image.
const (
	listingFormat = "tar listing 2"
	maxKeptBytes  = 64 << 20 // of lists, in all
	tarBlock      = 512
)

// listTar adds the members of a tar file, from the stored listing if there is one.
func (a *Archive) listTar(ctx context.Context, gzipped bool, o Options) error {
	var contents io.ReaderAt = a.file
	if gzipped {
		a.spool = &spool{lifetime: ctx, archive: a, dir: o.TempDir}
		contents = a.spool
	}
	a.content = func(m *member) (io.ReadCloser, error) {
		kept := int64(len(m.start))
		return io.NopCloser(io.MultiReader(bytes.NewReader(m.start), io.NewSectionReader(contents, m.offset+kept, m.Size-kept))), nil
	}
	remembers := o.Listings != nil && a.fileStamp != Stamp{}
	if remembers {
		if listing, ok := bytes.CutPrefix(o.Listings.Get(a.fileStamp), []byte(listingFormat)); ok {
			return a.addListed(listing)
		}
	}
	listing, err := a.scanTar(ctx, contents)
	if err != nil {
		return err
	}
	if remembers {
		o.Listings.Put(a.fileStamp, append([]byte(listingFormat), listing...))
	}
	return a.addListed(listing)
}

// scanTar reads the archive's headers, and returns the records of its listing.
func (a *Archive) scanTar(ctx context.Context, contents io.ReaderAt) ([]byte, error) {
	var listing []byte
	var end, listBytes int64 // end is where the last member's content ends
	stream := io.NewSectionReader(contents, 0, math.MaxInt64)
	r := tar.NewReader(stream)
	for members := 0; ctx.Err() == nil; members++ {
		h, err := r.Next()
		offset, _ := stream.Seek(0, io.SeekCurrent) // which cannot fail
		switch {
		case err != nil && members == 0 && a.spool != nil && !isWorded(err):
			return nil, errors.New("it is a gzip file that holds no tar archive; unpack it and give what it holds")
		case errors.Is(err, io.EOF) && offset >= end+tarBlock:
			return listing, checkTarEnd(contents, offset)
		case err != nil: // the library also gives EOF for an archive that stops between two members, without its closing block
			return nil, damagedTar(err)
		case members == maxFiles:
			return nil, errTooMany
		}
		if h.PAXRecords["GNU.sparse.major"] != "" || h.PAXRecords["GNU.sparse.size"] != "" {
			h.Typeflag = tar.TypeGNUSparse
		}
		if h.Typeflag == tar.TypeCont { // which POSIX says to treat as a regular file
			h.Typeflag = tar.TypeReg
		}
		if h.Typeflag != tar.TypeReg {
			h.Size = 0
		}
		if err := a.checkExpansion(float64(offset) + float64(h.Size)); err != nil {
			return nil, err
		}
		end = offset + h.Size
		var start []byte
		if hasSuffix(h.Name, ".csv", ".tsv", ".jsonl", ".txt", ".lst") && listBytes+h.Size <= maxKeptBytes {
			start = make([]byte, h.Size)
			listBytes += h.Size
		} else if !filekind.NamedImage(h.Name) {
			start = make([]byte, min(h.Size, filekind.HeadBytes))
		}
		if _, err := io.ReadFull(r, start); err != nil {
			return nil, damagedTar(err)
		}
		if h.Typeflag != tar.TypeXGlobalHeader {
			listing = wire.AppendString(listing, h.Name)
			listing = wire.AppendInt(listing, int(h.Typeflag))
			listing = wire.AppendInt(listing, int(h.Size))
			listing = wire.AppendInt(listing, int(offset))
			listing = wire.AppendString(listing, h.Linkname)
			listing = wire.AppendString(listing, string(start))
		}
	}
	return nil, ctx.Err()
}

// checkTarEnd makes sure that the archive ends where package tar stopped, after a block of zeros and with no further header.
// The library also stops, without an error, where a file is cut after a member's long name or PAX records.
func checkTarEnd(contents io.ReaderAt, end int64) error {
	const magicAt, magic = 257, "ustar"
	rest := bufio.NewReader(io.NewSectionReader(contents, end-tarBlock, math.MaxInt64))
	var block, zeros [tarBlock]byte
	if _, err := io.ReadFull(rest, block[:]); err != nil || block != zeros {
		return damagedTar(cmp.Or(err, io.ErrUnexpectedEOF))
	}
	for {
		if _, err := io.ReadFull(rest, block[:]); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return damagedTar(err)
		}
		if bytes.HasPrefix(block[magicAt:], []byte(magic)) {
			return errors.New("more files follow the archive's end mark, so it is damaged or is several archives joined; " +
				"download it again, or unpack it with tar --ignore-zeros and give the folder")
		}
	}
}

// damagedTar words an error from reading an archive. A spool's is worded already.
func damagedTar(err error) error {
	if isWorded(err) {
		return err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the archive is cut short; download or copy it again")
	}
	return fmt.Errorf("the archive is damaged (%w); download or copy it again", err)
}

// addListed adds the members in a listing's records.
func (a *Archive) addListed(listing []byte) error {
	for r := wire.NewReader(listing); r.More(); {
		m := new(member)
		name := r.String()
		kind := r.Int()
		m.Size = int64(r.Int())
		m.offset = int64(r.Int())
		target := r.String()
		m.start = []byte(r.String())
		if r.Err() != nil {
			return fmt.Errorf("its stored listing cannot be read: %w", r.Err())
		}
		switch kind {
		case tar.TypeReg:
		case tar.TypeDir:
			m.Mode = fs.ModeDir
		case tar.TypeGNUSparse:
			m.Err = errors.New("it is stored as a sparse file; unpack the archive and give the folder")
		case tar.TypeLink: // tar stores a file that has two names once, before the link
			m.Err = errOutside
			if first := a.members[memberName(target)]; first != nil && !first.Mode.IsDir() {
				*m = *first
			}
		case tar.TypeSymlink:
			m.Mode, m.target = fs.ModeSymlink, target
		default:
			m.Mode = fs.ModeIrregular
		}
		if err := a.add(name, m); err != nil {
			return err
		}
	}
	return nil
}
