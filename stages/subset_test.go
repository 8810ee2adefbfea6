package stages

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestASubsetKeepsEveryField(t *testing.T) {
	x := &Index{
		Classes: []string{"a", "b"}, Paths: []string{"w/1", "w/2", "w/3"}, Labels: []int{0, 1, 1}, Roles: []Role{Train, Train, Test},
		Relative: []string{"1", "2", "3"}, Twins: []int{0, 0, 2}, Groups: []int{0, 1, 1},
		Columns: []Column{{Name: "age", Values: []string{"7", "8", "9"}}},
		Folders: []string{"", "x", "y"}, FileOrder: []string{"w/3", "w/1", "w/2"},
		AbsentPairs: []string{"w/1", "w/9"}, Empty: []int{0, 2}, WithBad: new(Index),
	}
	want := Index{
		Classes: []string{"b"}, Paths: []string{"w/2", "w/3"}, Labels: []int{0, 0}, Roles: []Role{Train, Test},
		Relative: []string{"2", "3"}, Twins: []int{0, 1}, Groups: []int{0, 0}, Columns: []Column{{Name: "age", Values: []string{"8", "9"}}},
		Folders: []string{"x", "y"}, FileOrder: x.FileOrder, AbsentPairs: x.AbsentPairs, Empty: []int{1},
	}
	if diff := cmp.Diff(want, *x.Subset([]int{1, 2})); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
	for field, value := range reflect.ValueOf(want).Fields() {
		if value.IsZero() && field.Name != "WithBad" { // whose further rows are in no subset
			t.Errorf("the field %s is new; give it to Subset and to this test", field.Name)
		}
	}
}
