package twoclass

import "example.com/runpipe/internal/linalg"

// supported returns m over only those of its training rows that have a coefficient, and those rows.
// On tall data they are a small part of the whole. It returns both as they are if little would be saved.
func (m *Model) supported(rows []int) (*Model, []int) {
	if !m.onRows || m.metric.Rows > 0 {
		return m, rows
	}
	used, count := make([]bool, len(rows)), 0
	m.eachRun(func(lo int, coef []float64) bool {
		for i, c := range coef {
			if c != 0 && !used[lo+i] {
				used[lo+i] = true
				count++
			}
		}
		return 4*count < 3*len(rows)
	})
	if count == 0 || 4*count >= 3*len(rows) {
		return m, rows
	}

	small, kept := *m, make([]int, 0, count)
	small.ends = nil
	for i, row := range rows {
		if used[i] {
			kept = append(kept, row)
		}
		if c := len(small.ends); c < len(m.ends) && m.ends[c] == i+1 {
			small.ends = append(small.ends, len(kept))
		}
	}
	data := make([]float64, 0, m.coef.Rows*count)
	m.eachRun(func(lo int, coef []float64) bool {
		for i, c := range coef {
			if used[lo+i] {
				data = append(data, c)
			}
		}
		return true
	})
	small.coef = linalg.Wrap(m.coef.Rows, count, data)
	return &small, kept
}

// eachRun passes the row coefficients to yield as they are stored, in runs that
// belong to the training rows from lo on, until it returns false.
func (m *Model) eachRun(yield func(lo int, coef []float64) bool) {
	if m.ends == nil {
		for i := range m.coef.Rows {
			if !yield(0, m.coef.Row(i)) {
				break
			}
		}
		return
	}
	for a := range m.ends {
		lo, hi := m.ends.Span(a)
		for b := a + 1; b < len(m.ends); b++ {
			if coef := m.pair(len(m.ends), a, b); !yield(lo, coef[:hi-lo]) || !yield(m.ends[b-1], coef[hi-lo:]) {
				return
			}
		}
	}
}
