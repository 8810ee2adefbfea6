package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"example.com/runpipe/internal/matfile"
	"example.com/runpipe/internal/slice"
)

// splitVariable matches trainIdx and testIdx, and their other spellings.
const splitVariable = `(?i)(^|\.)((idx|ind|index)_?(train|test)|(train|test)_?(idx|ids?|inds?|index|indices))$`

func isSplitVariable(v matfile.Variable) bool {
	return regexp.MustCompile(splitVariable).MatchString(v.Name)
}

// ReadMatSplit returns the role that a MATLAB file's trainIdx and testIdx give each of a table's rows: train, test or "".
// If the file has only one of them, the other is all the remaining rows.
func ReadMatSplit(path string, rows int) (roles []string, err error) {
	err = withMapped(path, func(p *part) error {
		variables, err := matfile.Read(p.data, 16*maxRows)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(variables, isSplitVariable) {
			return errors.New("it needs the variables trainIdx and testIdx, and has " + describeVariables(variables))
		}
		roles, err = matRoles(slice.Filter(variables, isSplitVariable), rows)
		return err
	})
	return roles, err
}

func matRoles(split []matfile.Variable, rows int) ([]string, error) {
	roles, unlisted := make([]string, rows), []string{"train", "test"}
	for _, v := range split {
		side := "test"
		if strings.Contains(strings.ToLower(v.Name), "train") {
			side = "train"
		}
		if v.Data == nil || isMatrix(v) || !slices.Contains(unlisted, side) {
			return nil, fmt.Errorf("%s is not the one vector of row numbers for its side; save a file for each fold", v.Name)
		}
		unlisted = slice.Filter(unlisted, func(other string) bool { return other != side })
		for _, row := range rowNumbers(v) {
			switch {
			case row < 1 || row != math.Trunc(row):
				return nil, fmt.Errorf("%s holds %g, and MATLAB's row numbers start at 1; add 1 to Python's", v.Name, row)
			case row > float64(rows):
				return nil, fmt.Errorf("%s lists row %.0f, and the dataset has %d; use it with the table that it was published with",
					v.Name, row, rows)
			case roles[int(row)-1] != "" && roles[int(row)-1] != side:
				return nil, fmt.Errorf("row %.0f is listed both for training and for testing; list it on one side", row)
			}
			roles[int(row)-1] = side
		}
	}
	if len(unlisted) == 1 {
		return slice.Map(roles, func(role string) string { return cmp.Or(role, unlisted[0]) }), nil
	}
	return roles, nil
}

// rowNumbers returns v's numbers or, if it is a mask of 0s and 1s, the places of its 1s. Row numbers never look so, since none comes twice.
func rowNumbers(v matfile.Variable) []float64 {
	var numbers, ones []float64
	isMask := v.Len() > 2
	for i := range v.Len() {
		numbers = append(numbers, v.Number(i))
		if numbers[i] == 1 {
			ones = append(ones, float64(i+1))
		}
		isMask = isMask && (numbers[i] == 0 || numbers[i] == 1)
	}
	if isMask && ones != nil {
		return ones
	}
	return numbers
}
