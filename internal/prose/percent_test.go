package prose

import "testing"

func TestPercentNeverRoundsToNoneOrAll(t *testing.T) {
	for share, want := range map[float64]string{
		0: "0", 1: "100.0", 0.861: "86.1", 0.001: "0.1", 0.0004: "0.040", 9.9e-7: "0.000099", 0.99987: "99.987",
	} {
		if got := Percent(share, 1); got != want {
			t.Errorf("%g is %s%%, want %s%%", share, got, want)
		}
	}
}
