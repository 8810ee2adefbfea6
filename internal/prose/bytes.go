package prose

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// Bytes writes a size as in "1.5 GiB".
func Bytes(n int64) string { return humanize.IBytes(uint64(n)) }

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
