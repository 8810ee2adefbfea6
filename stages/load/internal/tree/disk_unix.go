//go:build unix

package tree

import (
	"os"

	"golang.org/x/sys/unix"
)

func stampOf(st *unix.Stat_t) Stamp {
	return Stamp{uint64(st.Dev), st.Ino, st.Size, st.Mtim.Nano(), st.Ctim.Nano()} //nolint:unconvert // Dev's type varies
}

func stampOfOpen(file *os.File) Stamp {
	var st unix.Stat_t
	if unix.Fstat(int(file.Fd()), &st) != nil {
		return Stamp{}
	}
	return stampOf(&st)
}

func (d Disk) Stamp(name string) Stamp {
	var st unix.Stat_t
	if unix.Stat(d.Path(name), &st) != nil {
		return Stamp{}
	}
	return stampOf(&st)
}

// Read takes four system calls, where package os takes nine. Anything unexpected is left to the general way.
func (d Disk) Read(name string, buf *[]byte) ([]byte, Stamp, error) {
	if fd, err := unix.Open(d.Path(name), unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
		defer unix.Close(fd) //nolint:errcheck // nothing was written
		var st unix.Stat_t
		if unix.Fstat(fd, &st) == nil && st.Size <= MaxFileBytes {
			data := room(buf, st.Size)
			if n, err := unix.Read(fd, data); err == nil && int64(n) == st.Size {
				return data[:n], stampOf(&st), nil
			}
		}
	}
	data, err := ReadWhole(d, name, buf)
	return data, Stamp{}, err
}
