package memory

import (
	"strings"
	"testing"
)

func TestARefusalNeverNamesOneSizeTwice(t *testing.T) {
	for need, want := range map[int64]string{2<<30 + 20<<20: "2.0 GiB plus 20 MiB of memory", 3 << 30: "3.0 GiB of memory"} {
		if err := Budget(2<<30).Admit(need, "use less"); err == nil || !strings.Contains(err.Error(), want+", and the budget is 2.0 GiB") {
			t.Errorf("%d bytes: got %v", need, err)
		}
	}
}
