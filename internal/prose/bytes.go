package prose

import "github.com/dustin/go-humanize"

// Bytes writes a size as in "1.5 GiB".
func Bytes(n int64) string { return humanize.IBytes(uint64(n)) }
