package score

import (
	"math"
	"slices"
	"testing"

	"example.com/runpipe/internal/wire"
)

func TestLevelsComeBackAsTheyWereStored(t *testing.T) {
	const reach = 1 << (packedBits - 1)
	for _, c := range []struct {
		count        int
		first, other scoreBits
		packs        bool
	}{
		{10, 5, 6, false}, {64, 5, 5 + reach - 1, true}, {65, -5, -5 - reach, true}, {64, 5, 5 + reach, false}, {65, 5, 4 - reach, false},
		{66, math.MaxInt32, math.MinInt32, true}, {66, math.MinInt32, 0, false},
	} {
		levels := slices.Repeat([]scoreBits{c.first}, c.count)
		levels[3], levels[c.count-1] = c.other, c.other
		field, got := wire.NewReader(appendLevels(nil, levels)).Bytes(), make([]scoreBits, c.count)
		if !fillLevels(got, field) || !slices.Equal(got, levels) || (len(field) < 4*c.count) != c.packs {
			t.Errorf("%+v: %d bytes give %v", c, len(field), got)
		}
		if fillLevels(got, field[1:]) {
			t.Errorf("%+v: a short field passes", c)
		}
	}
}
