package result

import (
	"cmp"
	"slices"
	"strings"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/spec"
)

// Cell names the settings of one result: a value of each axis of the grid.
type Cell struct {
	Size    string `json:"size"`
	Split   string `json:"split"`
	Prep    string `json:"prep,omitempty"`
	Project string `json:"project"`
	Fit     string `json:"fit"`
	// Degrade is what spoiled the test images. It is "none" for clean ones, and empty if no cell of the run spoils any.
	Degrade string `json:"degrade,omitempty"`
}

// None is how tables show that a cell has no prep, or that its test images are clean.
const None = "none"

// Axes names the values that [Cell.Values] returns, as the columns of a run's tables do.
var Axes = []string{"size", "split", "prep", "project", "fit", "degrade"}

// Values returns the cell's settings as tables show them, in the order of [Axes].
func (c Cell) Values() []string {
	return []string{c.Size, c.Split, cmp.Or(c.Prep, None), c.Project, c.Fit, cmp.Or(c.Degrade, None)}
}

// Test names what the cell was tested on. Only cells with the same test are compared with each other.
func (c Cell) Test() string {
	if c.Degrade == "" || c.Degrade == None {
		return c.Split
	}
	return c.Split + " with " + c.Degrade
}

// Method names the cell's prep, projection and classifier without their settings, as in "meansvd · lda".
func (c Cell) Method() string {
	names := []string{spec.Names(c.Prep), spec.Names(c.Project), spec.Names(c.Fit)}
	return strings.Join(slices.DeleteFunc(names, func(name string) bool { return name == "" || name == None }), " · ")
}

// Ranking orders the finished results of one test. Its numbers are places in the list that [Rank] was given.
type Ranking struct {
	Test string
	// Places has the most accurate result first. Of equals, the earlier one comes first.
	Places []int
	// Leaders has the best result of each [Cell.Method], in the same order.
	Leaders []int
}

// Rank returns a ranking for each test on which some cell was finished, in the order of the results.
func Rank(results []Result) (rankings []Ranking) {
	finished := slice.Where(results, func(r Result) bool { return r.Summary != nil })
	for _, places := range group.Items(finished, func(i int) string { return results[i].Test() }) {
		slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(results[b].Accuracy, results[a].Accuracy) })
		ranking := Ranking{Test: results[places[0]].Test(), Places: places}
		for _, ofMethod := range group.Items(places, func(i int) string { return results[i].Method() }) {
			ranking.Leaders = append(ranking.Leaders, ofMethod[0])
		}
		rankings = append(rankings, ranking)
	}
	return rankings
}
