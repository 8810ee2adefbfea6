package prose

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// Bytes writes a size as in "1.5 GiB".
func Bytes(n int64) string { return humanize.IBytes(uint64(n)) }

// BytesOver is [Bytes] for a size that passes a limit. Where the two would be rounded to one figure, it names the excess.
func BytesOver(n, limit int64) string {
	if Bytes(n) == Bytes(limit) {
		return Bytes(limit) + " plus " + Bytes(n-limit)
	}
	return Bytes(n)
}

// ParseBytes reads a size such as 1.5GB or 500MiB. It refuses a comma, which makes 1,500MB a different size in different countries.
func ParseBytes(text string) (int64, error) {
	if strings.Contains(text, ",") {
		return 0, fmt.Errorf("%q has a comma, which could be read in two ways; write it as in 1.5GB or 1500MB", text)
	}
	bytes, err := humanize.ParseBytes(text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a size; write it as in 10GB or 500MiB", text)
	}
	return int64(min(bytes, math.MaxInt64)), nil
}
