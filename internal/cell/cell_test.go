package cell

import (
	"strings"
	"testing"
)

func TestFit(t *testing.T) {
	for _, c := range []struct {
		cells      string
		from, want Type
	}{
		{"1,-20,0", Integer, Integer},
		{"1,9007199254740993", Integer, Integer},
		{"1,,3", Integer, Real},
		{"0.5,1e-3,-inf", Integer, Real},
		{"1,2", Real, Real},
		{"true,false", Boolean, Boolean},
		{"1,2", Text, Text},
		{"007,8", Integer, Text},
		{"+44,1", Integer, Text},
		{"1_0,2", Integer, Text},
		{"9007199254740993,", Integer, Text},
		{"1,a", Real, Text},
		{"true,", Boolean, Text},
	} {
		if got := Fit(c.from, strings.Split(c.cells, ",")); got != c.want {
			t.Errorf("%s from type %d: got %d, want %d", c.cells, c.from, got, c.want)
		}
	}
}
