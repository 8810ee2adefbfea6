package natural

import (
	"cmp"
	"testing"

	"pgregory.net/rapid"
)

func TestOrder(t *testing.T) {
	sorted := []string{
		"", "0", "00", "01", "1", "1.pgm", "2.pgm", "010.pgm", "10.pgm", "99999999999999999998", "99999999999999999999",
		"B", "a", "a/2", "a/10", "a1/x", "a01b", "a2", "a b", "a+5", "a-5", "a.pgm", "é",
	}
	for i, a := range sorted {
		for j, b := range sorted {
			if got := Compare(a, b); got != cmp.Compare(i, j) {
				t.Errorf("Compare(%q, %q) = %d", a, b, got)
			}
		}
	}
}

func TestIsTotalOrder(t *testing.T) {
	name := rapid.StringOfN(rapid.RuneFrom([]rune("001a/.")), 0, 4, -1)
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := name.Draw(t, "a"), name.Draw(t, "b"), name.Draw(t, "c")
		if Compare(a, b) != -Compare(b, a) || (Compare(a, b) == 0) != (a == b) {
			t.Fatal("not antisymmetric")
		}
		if Compare(a, b) == Compare(b, c) && Compare(a, c) != Compare(a, b) {
			t.Fatal("not transitive")
		}
	})
}
