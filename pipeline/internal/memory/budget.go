// Package memory holds a command's budget of memory, and the gates that keep its work within it.
package memory

import (
	"fmt"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"example.com/runpipe/internal/prose"
)

// Budget is the bytes that a command may use. Its methods give the parts of it that go to things
// which only save time. Most have a ceiling, past which more memory buys little.
type Budget int64

// Nothing is a budget whose parts are too small to hold anything. It is not 0, which some callers take for no limit.
const Nothing Budget = 4

// allowedMemory is the lesser of the machine's memory and its cgroup's limit.
var allowedMemory = sync.OnceValue(func() uint64 {
	allowed := uint64(math.MaxInt64)
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := provider(); err == nil && limit > 0 {
			allowed = min(allowed, limit)
		}
	}
	return allowed
})

// ParseBudget reads the value of --memory. Without one, the budget is half of what the process is allowed.
func ParseBudget(text string) (Budget, error) {
	if text == "" {
		return Budget(allowedMemory() / 2), nil
	}
	bytes, err := prose.ParseBytes(text)
	if err != nil {
		return 0, fmt.Errorf("--memory %w", err)
	}
	if bytes < 1<<20 {
		return 0, fmt.Errorf("--memory %q is not a size of at least 1MiB; write it with its unit, as in 4GiB or 500MB", text)
	}
	return Budget(bytes), nil
}

// Pixels is the most for images held in memory. The rest are read from the cache as they are needed.
func (b Budget) Pixels() int64 { return min(int64(b)/8, 384<<20) }

// PerImage is the most for one projection's features, where the cache has a row of them for each image.
func (b Budget) PerImage() int64 { return int64(b) / 8 }

// UserTables is the most for the features that the user's own tables hold.
func (b Budget) UserTables() int64 { return int64(b) / 4 }

// Decoding is the most for the images that are being decoded at one time.
func (b Budget) Decoding() int64 { return int64(b) * 3 / 4 }

// Records is the most for the records of finished trials. The rest are read back from the cache.
func (b Budget) Records() int64 { return min(int64(b)/16, 1<<30) }

// Tables is the most for the feature tables of one fold that are worked on together.
func (b Budget) Tables() int64 { return min(int64(b)/16, 256<<20) }

// Gram is the most for one Gram matrix.
func (b Budget) Gram() int64 { return int64(b) / 4 }

// Admit refuses work that needs more than the budget. The advice says how it could need less.
func (b Budget) Admit(need int64, advice string) error {
	if need <= int64(b) {
		return nil
	}
	return fmt.Errorf("this needs about %s of memory, and the budget is %s; allow more with --memory %dMiB, or %s",
		prose.BytesOver(need, int64(b)), prose.Bytes(int64(b)), need*3/2>>20, advice)
}
