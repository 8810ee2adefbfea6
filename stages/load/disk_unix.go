//go:build unix

package load

import (
	"context"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages/internal/natural"
)

// list stats each entry relative to the open folder, which spares the kernel the rest of the path.
func (d disk) list(ctx context.Context, dir string) ([]entry, error) {
	const batch = 1024
	f, err := os.Open(d.path(dir))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(names, natural.Compare)
	entries, fd := make([]entry, len(names)), int(f.Fd())
	return entries, parallel.Ranges(ctx, len(names), batch, func(lo, hi int) error {
		for i := lo; i < hi; i++ {
			entries[i] = statAt(fd, names[i], unix.AT_SYMLINK_NOFOLLOW)
		}
		return nil
	})
}

func (d disk) stat(name string) entry { return statAt(unix.AT_FDCWD, d.path(name), 0) }

func statAt(dir int, name string, flags int) entry {
	var st unix.Stat_t
	e := entry{name: name, err: unix.EINTR}
	for e.err == unix.EINTR { //nolint:errorlint // a system call's error is never wrapped
		e.err = unix.Fstatat(dir, name, &st, flags)
	}
	if e.err != nil {
		return e
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFLNK:
		e = statAt(dir, name, 0)
		e.isLink = true
	case unix.S_IFDIR:
		e.mode = fs.ModeDir
	case unix.S_IFREG:
		e.size = st.Size
		e.stamp = Stamp{uint64(st.Dev), st.Ino, st.Size, st.Mtim.Nano(), st.Ctim.Nano()} //nolint:unconvert // Dev's type varies
	default:
		e.mode = fs.ModeIrregular
	}
	return e
}

// read takes three system calls, where package os takes eight. Anything unexpected is left to the general way.
func (d disk) read(name string, size int64, buf *[]byte) ([]byte, error) {
	if fd, err := unix.Open(d.path(name), unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
		data := room(buf, size)
		n, err := unix.Read(fd, data)
		_ = unix.Close(fd) // nothing was written
		if err == nil && int64(n) == size {
			return data[:n], nil
		}
	}
	return readWhole(d, name, buf)
}
