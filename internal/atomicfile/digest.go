package atomicfile

import (
	"fmt"
	"io"
	"os"

	"github.com/zeebo/xxh3"
)

// Digest is the 128-bit XXH3 of a file's content, in hexadecimal.
type Digest string

// DigestOf returns the digest of a file that holds data.
func DigestOf(data []byte) Digest { return inHex(xxh3.Hash128(data)) }

func inHex(sum xxh3.Uint128) Digest { return Digest(fmt.Sprintf("%x", sum.Bytes())) }

// Digesting returns a fill function that does what fill does, and leaves the digest of what that wrote in d.
func Digesting(d *Digest, fill func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		hash := xxh3.New()
		err := fill(io.MultiWriter(w, hash))
		*d = inHex(hash.Sum128())
		return err
	}
}

// Matches reports whether path is a regular file with the digest d.
func (d Digest) Matches(path string) bool {
	if info, err := os.Stat(path); d == "" || err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	hash := xxh3.New()
	_, err = io.Copy(hash, file)
	return err == nil && inHex(hash.Sum128()) == d
}
