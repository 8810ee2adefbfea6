package listfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"example.com/runpipe/internal/cell"
	"example.com/runpipe/internal/table"
)

// isJSON reports whether text starts with an object, or with a list of them.
func isJSON(data []byte) bool {
	var start []byte
	for lines := table.TextLines(bytes.NewReader(data)); len(start) < 3 && lines.Scan(); {
		start = append(start, bytes.TrimSpace(lines.Bytes())...)
	}
	return bytes.IndexAny(start, "[{") == 0 && regexp.MustCompile(`^(\[\s*)?\{\s*"`).Match(start)
}

// maxKeys bounds the columns of a JSON list, each of which takes room in every later row.
const maxKeys = 1000

// parseJSONLines reads an object from each line. A key is a column if its values are text, numbers or booleans.
func parseJSONLines(data []byte) (*List, error) {
	list, lines := new(List), table.TextLines(bytes.NewReader(data))
	for number := 1; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var object map[string]json.RawMessage
		if err := json.Unmarshal(lines.Bytes(), &object); err != nil {
			return nil, fmt.Errorf("it is JSON, but line %d is not one whole object; save the list as CSV, or as JSON Lines", number)
		}
		cells := make([]string, len(list.Header))
		for _, key := range slices.Sorted(maps.Keys(object)) {
			text, kind := string(object[key]), cell.Integer
			switch text[0] {
			case '[', '{', 'n': // a list, an object or null
				continue
			case 't', 'f':
				kind = cell.Boolean
			case '"':
				_ = json.Unmarshal(object[key], &text) // the whole line is valid
				kind = cell.Text
			}
			if !slices.Contains(list.Header, key) {
				list.Header, list.types, cells = append(list.Header, key), append(list.types, kind), append(cells, "")
			}
			if len(list.Header) > maxKeys {
				return nil, fmt.Errorf("line %d takes the list past the limit of %d keys", number, maxKeys)
			}
			cells[slices.Index(list.Header, key)] = strings.TrimSpace(text)
		}
		list.Rows = append(list.Rows, Row{Number: number, Cells: cells})
	}
	if lines.Err() != nil {
		return nil, lines.Err()
	}
	return list, list.findPaths()
}
