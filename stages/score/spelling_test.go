package score

import (
	"strings"
	"testing"

	"example.com/runpipe/stages"
)

func TestNamesThatDifferInCaseOrSpacingGetAdvice(t *testing.T) {
	for name, alike := range map[string]bool{"ann lee": true, "Ann_Lee": true, "AnnLee ": true, "Ann Leek": false} {
		index := indexOf(1, 2, 1)
		index.Classes = []string{"Ann Lee", "Bo", name}
		index.Roles = []stages.Role{stages.Train, stages.Train, stages.Test, stages.Test}
		_, err := split("folders", index, Options{})
		if err == nil || strings.Contains(err.Error(), `and "Ann Lee" differ only in case or spacing`) != alike {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestAMisspeltProbeIsNotTakenForAStranger(t *testing.T) {
	for name, alike := range map[string]bool{"ann_lee 1-11": true, "Ann Lee 11-1": false, "Cy": false} {
		index := indexOf(1, 2, 1)
		index.Classes = []string{"Ann Lee 1-11", "Bo", name}
		index.Roles = []stages.Role{stages.Gallery, stages.Gallery, stages.Test, stages.Test}
		_, err := split("folders", index, Options{})
		if (err != nil) != alike || alike && !strings.Contains(err.Error(), "differ only in case or spacing") {
			t.Errorf("%q: got %v", name, err)
		}
	}
}
