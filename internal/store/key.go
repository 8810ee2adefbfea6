package store

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// Key names a step: it is the digest of readable text that says all that the step depends on.
type Key [16]byte

// NewKey returns the key of the given lines.
func NewKey(lines ...string) Key {
	text := make([]byte, 0, 512)
	for _, line := range lines {
		// The length keeps a line break in a user's text from imitating two lines.
		text = append(binary.AppendUvarint(text, uint64(len(line))), line...)
	}
	sum := sha256.Sum256(text)
	return Key(sum[:])
}

// String returns the key in hexadecimal.
func (k Key) String() string { return hex.EncodeToString(k[:]) }

// Digest identifies content. It guards against accidents, not against a forger.
type Digest [16]byte

// Sum returns the digest of data.
func Sum(data []byte) Digest { return xxh3.Hash128(data).Bytes() }

// String returns the digest in hexadecimal.
func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// Kind is the type of a cache file, and its name's extension.
type Kind string

// The kinds of file that hold one entry each.
const (
	Table Kind = "arrow" // a feature table
	Memo  Kind = "memo"  // what an earlier run saw; it only saves time and explains
)

// The kinds of pack that have an entry for each of some images. See [ImageIndex].
const (
	Facts    Kind = "facts"    // what decoding showed of each file
	Pixels   Kind = "pixels"   // decoded images
	Features Kind = "features" // rows of a projection that learns nothing
)

// stepsKind is the kind of pack that holds steps.
const stepsKind Kind = "pack"

// fileName is what a cache file's name says: STAGE.KEY.DIGEST.KIND. A pack has no key, and
// its digest covers its directory, which in turn holds the digest of each entry.
type fileName struct {
	stage  string
	key    Key
	digest Digest
	kind   Kind
}

func (n fileName) isPack() bool { return n.key == Key{} }

func (n fileName) isImagePack() bool { return n.isPack() && n.kind != stepsKind }

func (n fileName) String() string {
	if n.isPack() {
		return n.stage + "." + n.digest.String() + "." + string(n.kind)
	}
	return n.stage + "." + n.key.String() + "." + n.digest.String() + "." + string(n.kind)
}

// parseFileName reports false for any name that the store would not have written.
func parseFileName(name string) (n fileName, ok bool) {
	parts := strings.Split(name, ".")
	if len(parts) < 3 {
		return n, false
	}
	n.stage, n.kind = parts[0], Kind(parts[len(parts)-1])
	decodeHex(n.digest[:], parts[len(parts)-2])
	if len(parts) > 3 {
		decodeHex(n.key[:], parts[1])
	}
	return n, slices.Contains([]Kind{Table, Memo, Facts, Pixels, Features, stepsKind}, n.kind) && n.String() == name
}

// decodeHex fills dst as far as text allows. Callers check the result by spelling it again.
func decodeHex(dst []byte, text string) {
	decoded, _ := hex.DecodeString(text)
	copy(dst, decoded)
}
