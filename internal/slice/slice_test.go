package slice

import (
	"fmt"
	"testing"
)

func TestOperationsLeaveTheirArgumentAlone(t *testing.T) {
	items, isOdd := []int{3, 2, 3, 1}, func(n int) bool { return n%2 == 1 }
	got := fmt.Sprint(Map(items, isOdd), Filter(items, isOdd), First(items, 2), First(items, 9), Distinct(items),
		Varies(items, isOdd), Varies(items[2:], isOdd), Varies(nil, isOdd), items)
	if want := "[true false true true] [3 3 1] [3 2] [3 2 3 1] [3 2 1] true false false [3 2 3 1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
