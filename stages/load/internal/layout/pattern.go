package layout

import (
	"fmt"
	"regexp"
	"strings"

	"example.com/runpipe/stages/load/internal/words"
)

// LabelIn returns the first group of a pattern in a path, or "".
func LabelIn(path string, pattern *regexp.Regexp) string {
	if match := pattern.FindStringSubmatch(words.Normal(path)); match != nil {
		return match[1]
	}
	return ""
}

// LabelExamples offers patterns, each with what it would make of the first name. The names lie in the folder dir.
func LabelExamples(dir string, names []string) string {
	path := dir + names[0]
	start := "^"
	if strings.Contains(path, "/") {
		start = "^.*/"
	}
	lines := []string{"To take the labels from the names, give --label a pattern whose first group is the label."}
	seen := map[string]bool{"": true}
	for _, example := range []string{`([^.]+)\.`, `([^_]+)_`, `(.+)_\d+\.`, `([^-]+)-`, `(.+)-\d+\.`, `(\D*\d+)`, `(\pL+)`} {
		if label := LabelIn(path, regexp.MustCompile(start+example)); !seen[label] {
			seen[label] = true
			lines = append(lines, fmt.Sprintf("  --label %-20s reads %s as %q", words.Quote(start+example), path, label))
		}
	}
	return strings.Join(lines, "\n")
}

// labelFlag returns the flag that makes a class of the folder at this path, and of each other folder at its depth.
func labelFlag(path string) string { return "--label '^" + anyFoldersAbove(path) + "([^/]+)/'" }

// anyFoldersAbove returns a pattern for as many folders as lie above the last element of path.
func anyFoldersAbove(path string) string { return strings.Repeat("[^/]+/", strings.Count(path, "/")) }
