package stages

// Subset returns the index of some of x's rows, which are in rising order. Its row i is rows[i].
// A class that none of them has is left out.
func (x *Index) Subset(rows []int) *Index {
	sub := &Index{Paths: pick(x.Paths, rows), Roles: pick(x.Roles, rows), Twins: pickFirsts(x.Twins, rows), Groups: pickFirsts(x.Groups, rows)}
	sub.Folders = pick(x.Folders, rows)
	for i, row := range rows {
		if i == 0 || x.Labels[row] != x.Labels[rows[i-1]] {
			sub.Classes = append(sub.Classes, x.Classes[x.Labels[row]])
		}
		sub.Labels = append(sub.Labels, len(sub.Classes)-1)
	}
	for _, c := range x.Columns {
		sub.Columns = append(sub.Columns, Column{c.Name, pick(c.Values, rows)})
	}
	return sub
}

func pick[T any](values []T, rows []int) (picked []T) {
	if values == nil {
		return nil
	}
	for _, row := range rows {
		picked = append(picked, values[row])
	}
	return picked
}

// pickFirsts is [pick] for a list that names each row's set by the first row in it.
func pickFirsts(firsts, rows []int) []int {
	picked, first := pick(firsts, rows), map[int]int{}
	for i, set := range picked {
		if _, seen := first[set]; !seen {
			first[set] = i
		}
		picked[i] = first[set]
	}
	return picked
}
