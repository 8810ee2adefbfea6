package spec

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// expand turns a list of values and ranges into normalized values.
func (k Key) expand(list string) ([]string, error) {
	if k.Kind == Text {
		value, err := k.normalize(strings.TrimSpace(list))
		return []string{value}, err
	}
	spellOut := expandRange
	if k.Kind == argument {
		spellOut = expandArgument
	}
	var values []string
	for item := range strings.SplitSeq(list, ",") {
		texts, err := spellOut(strings.TrimSpace(item), MaxCells-len(values))
		if err != nil {
			return nil, err
		}
		for _, text := range texts {
			value, err := k.normalize(text)
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
	}
	return values, nil
}

// expandRange spells out low..high or low..high..step, if it has at most room values. Anything else stands for itself.
func expandRange(item string, room int) ([]string, error) {
	parts := strings.Split(item, "..")
	if len(parts) == 1 {
		return parts, nil
	}
	numbers, valid := []float64{0, 0, 1}, len(parts) <= 3
	for i := 0; i < len(parts) && valid; i++ {
		v, err := strconv.ParseFloat(parts[i], 64)
		numbers[i], valid = v, err == nil && v >= 0 && v < 1e15 && (len(parts) == 3 || v == math.Trunc(v))
	}
	low, high, step := numbers[0], numbers[1], numbers[2]
	if !valid || low > high || step == 0 || strings.Contains(item, "...") {
		return nil, fmt.Errorf("%s is not a range; write whole numbers, the smaller first (3..12), "+
			"add a step (10..70..10 or 0..1..0.25), or write a list (0.1,1,10)", item)
	}
	steps := math.Floor((high-low)/step + 1e-9) // 0.3 / 0.1 falls just short of 3
	if steps >= float64(room) {
		return nil, ErrTooManyCells
	}
	texts := make([]string, int(steps)+1)
	for i := range texts {
		texts[i] = strconv.FormatFloat(low+float64(i)*step, 'g', 15, 64) // 15 digits hide the rounding of a step such as 0.1
	}
	return texts, nil
}
