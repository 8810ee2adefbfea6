package atomicfile

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Lock waits until no other command has the lock of the file at path, which need not exist, and takes it.
// The lock is on a hidden file beside it, since the file itself is replaced, and neither Windows nor NFS can lock a folder.
// Where no lock can be had, as in a folder that cannot be written, it does without. Its only error is the context's.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	const retry = 10 * time.Millisecond
	dir, name := filepath.Split(Target(path))
	for {
		lock := flock.New(filepath.Join(dir, "."+name+".lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR))
		locked, _ := lock.TryLockContext(ctx, retry)
		held, _ := lock.Stat()
		// The last holder may have removed the file that this command was waiting on.
		if named, err := os.Stat(lock.Path()); locked && (err != nil || !os.SameFile(held, named)) {
			_ = lock.Close()
			continue
		}
		if err := ctx.Err(); err != nil {
			_ = lock.Close()
			return nil, err
		}
		return func() {
			if os.Remove(lock.Path()) != nil {
				defer os.Remove(lock.Path()) // Windows removes a file only once it is closed.
			}
			_ = lock.Close()
		}, nil
	}
}
