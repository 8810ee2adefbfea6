package main

import (
	"bufio"
	"fmt"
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
ann     a reason
    that is long
(more)
`
	if err := con.out.Flush(); err != nil || text.String() != want {
		t.Errorf("got (%v)\n%swant\n%s", err, &text, want)
	}
}

func TestARowGoesOnUnderALongSpec(t *testing.T) {
	var text strings.Builder
	con := &console{out: bufio.NewWriter(&text), width: 40}
	con.table([][]string{{"project", "fit", "accuracy"}, {"pca", "lda", "90%"}, {"lbp:mirror=0.5+hog:across=12", "lda", "91%"}})
	want := `project  fit  accuracy
pca      lda  90%
lbp:mirror=0.5+hog:across=12
         lda  91%
`
	if err := con.out.Flush(); err != nil || text.String() != want {
		t.Errorf("got (%v)\n%swant\n%s", err, &text, want)
	}
}

func TestAWideTableIsCutIntoBlocks(t *testing.T) {
	rows := [][]string{{"m", "aaa", "bbb", "ccc"}, {"n", "1", "2", "3"}}
	for width, want := range map[int]string{
		16: "[[[m aaa bbb ccc] [n 1 2 3]]]",
		15: "[[[m aaa bbb] [n 1 2]] [[m ccc] [n 3]]]",
		2:  "[[[m aaa] [n 1]] [[m bbb] [n 2]] [[m ccc] [n 3]]]",
	} {
		if got := fmt.Sprint(blocksWithin(width, rows)); got != want {
			t.Errorf("in %d columns: got %s, want %s", width, got, want)
		}
	}
}
