package main

import (
	"bufio"
	"strings"
	"testing"

	"example.com/runpipe/pipeline/model"
)

func TestANarrowTerminalKeepsEachAnswerOnOneLine(t *testing.T) {
	t.Chdir("../../pipeline/model/testdata/format1")
	m, err := model.Open("lda.model")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		width        int
		asked, shown bool
	}{{200, false, true}, {60, false, false}, {60, true, true}} {
		var text strings.Builder
		p := &predictor{
			con: &console{out: bufio.NewWriter(&text), width: c.width}, model: m, input: model.Input{Paths: []string{"probes"}},
			top: 3, Accuracy: m.NewAccuracy(), byStatus: map[string]int{},
		}
		if err := p.print(t.Context(), c.asked); err != nil {
			t.Fatal(err)
		}
		lines := strings.Count(text.String(), "\n")
		if strings.Contains(text.String(), "other") != c.shown || !c.asked && lines != p.Images+1 {
			t.Errorf("%+v: got\n%s", c, &text)
		}
	}
}
