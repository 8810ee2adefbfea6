package stages_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/stages"
)

func TestRoles(t *testing.T) {
	const none, train, gallery, test = stages.NoRole, stages.Train, stages.Gallery, stages.Test
	for names, want := range map[string][]stages.Role{
		"TrainSet,seg_test,alice,contest": {train, test, none, none},
		"train,Gallery,probes":            {train, gallery, test},
		"gallery,query":                   {gallery, test},
		"train2017,val2017":               {train, test},
		"训练集,valid,Test Data":             {train, none, test},
	} {
		var roles []stages.Role
		for name := range strings.SplitSeq(names, ",") {
			roles = append(roles, stages.ParseRole(name))
		}
		stages.SettleRoles(roles)
		if !slices.Equal(roles, want) {
			t.Errorf("%s: got the roles %v, want %v", names, roles, want)
		}
	}
}
