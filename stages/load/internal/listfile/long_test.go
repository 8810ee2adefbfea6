package listfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestALongListHasTheRowsOfOneThatIsReadWhole(t *testing.T) {
	oddLines := []string{"", "# a remark", ` 7 , 8 ,1`, `"a,b",é,0`, `'=1,2,1`, `7,8,1,`, `"7"x,8,1`, "7,8", "7,8,1\r9,9,0"}
	for _, form := range []string{"%d,%d,1\n", "%d %d 0\r\n", "\"a/%d.jpg\"\t\"%d\"\ttrue\n"} {
		var text strings.Builder
		for i := range 7000 {
			fmt.Fprintf(&text, form, i, 1000+i)
		}
		for _, odd := range oddLines {
			data, isImage := []byte(text.String()+odd+"\n"+strings.TrimSpace(fmt.Sprintf(form, 1, 2))), func(string) bool { return false }
			whole, wholeErr := Parse(data, isImage)
			long, err := ParseStart(data, isImage)
			if err != nil || long.text == "" {
				t.Fatalf("%q is not read in two parts: %v", form, err)
			}
			var rows []Row
			err = long.Each(func(row Row) error {
				rows = append(rows, Row{Number: row.Number, Cells: slices.Clone(row.Cells)})
				return nil
			})
			isSame := func(a, b Row) bool { return a.Number == b.Number && slices.Equal(a.Cells, b.Cells) }
			if (err == nil) != (wholeErr == nil) || err == nil && !slices.EqualFunc(rows, whole.Rows, isSame) {
				t.Errorf("%q and then %q: got %v, with the errors %v and %v", form, odd, rows[len(rows)-2:], err, wholeErr)
			}
		}
	}
}
