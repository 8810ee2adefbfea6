package listfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

var jsonStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)

// maxKeys bounds the columns of a JSON list, each of which takes room in every later row.
const maxKeys = 1000

// parseJSONLines reads an object from each line. A key is a column if its values are text, numbers or booleans.
func parseJSONLines(text []byte) (*List, error) {
	var header []string
	var rows [][]string
	var lines []int
	for i, line := range bytes.Split(text, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var object map[string]json.RawMessage
		if err := json.Unmarshal(line, &object); err != nil {
			return nil, fmt.Errorf("it is JSON, but line %d is not one whole object; save the list as CSV, or as JSON Lines", i+1)
		}
		cells := make([]string, len(header))
		for _, key := range slices.Sorted(maps.Keys(object)) {
			value := object[key]
			cell := string(value)
			switch value[0] {
			case '[', '{', 'n': // a list, an object or null
				continue
			case '"':
				_ = json.Unmarshal(value, &cell) // the whole line is valid
			}
			if at := slices.Index(header, key); at >= 0 {
				cells[at] = cell
			} else if header, cells = append(header, key), append(cells, cell); len(header) > maxKeys {
				return nil, fmt.Errorf("line %d takes the list past the limit of %d keys", i+1, maxKeys)
			}
		}
		rows, lines = append(rows, trimmed(cells)), append(lines, i+1)
	}
	list, err := FromCells(header, rows)
	if err != nil {
		return nil, err
	}
	for i, line := range lines {
		list.Rows[i].Line = line
	}
	return list, nil
}
