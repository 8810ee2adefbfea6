package main

import (
	"bufio"
	"strings"
	"testing"
)

func TestTablesLineUpAndFitTheTerminal(t *testing.T) {
	var text strings.Builder
	con := &console{out: bufio.NewWriter(&text), width: 20}
	con.table([][]string{{"who", "why"}, {"李小龙", "wide"}, {"Zoe\u0308", "a\taccent"}, {"ann", "a reason that is long"}, {"(more)", ""}})
	want := `who     why
李小龙  wide
Zoe` + "\u0308" + `     a accent
ann
    a reason that is long
(more)
`
	if err := con.out.Flush(); err != nil || text.String() != want {
		t.Errorf("got (%v)\n%swant\n%s", err, &text, want)
	}
}
