package table

import (
	"strings"
	"testing"
	"testing/iotest"
)

func TestLinesEndInAnyWayWhereverAReadEnds(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		text := strings.Join([]string{"a,b", "", `"c" ,"d`, `e",`, "# f", "g"}, end)
		var got []Line
		must(t, EachLine(iotest.OneByteReader(strings.NewReader(text)), ',', func(line Line) error {
			line.Cells = append([]string{}, line.Cells...)
			got = append(got, line)
			return nil
		}))
		same(t, text, got, []Line{
			{1, []string{"a", "b"}, 2, false}, {3, []string{"c", "d\ne"}, 3, false},
			{5, []string{"# f"}, 1, true}, {6, []string{"g"}, 1, false},
		})
	}
}
