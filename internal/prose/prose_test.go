package prose

import "testing"

func TestFewOf(t *testing.T) {
	for n, want := range map[int]string{1: "d and 2 more", 2: "d, a and 1 more", 3: "d, a, c", 4: "d, a, c"} {
		if got := FewOf([]string{"a", "b", "c", "d"}, []int{3, 0, 2}, n); got != want {
			t.Errorf("with room for %d: got %q, want %q", n, got, want)
		}
	}
}
