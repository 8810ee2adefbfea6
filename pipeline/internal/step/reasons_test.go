package step

import (
	"fmt"
	"testing"
)

func TestANewVersionIsGivenAsTheReason(t *testing.T) {
	axes := func(version string) map[string][]string {
		return map[string][]string{"fit": {"lda"}, "lda version": {version}, "lda shrink": {"auto"}}
	}
	if got := fmt.Sprint(changes(axes("1"), axes("2"))); got != "[lda version: 1 -> 2]" {
		t.Errorf("got %s", got)
	}
}
