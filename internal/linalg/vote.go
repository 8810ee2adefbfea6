package linalg

// Vote plays a first contestant against several others, separately in each column. Row i of margins is
// its lead over contestant i+1; it wins if that is above zero. Row 0 of wins and of least is the first's.
// Vote adds one to each winner's wins, and lowers least to each contestant's own lead.
func Vote(margins, wins, least Matrix) {
	for i := range margins.Rows {
		w0, w1, l0, l1 := wins.Row(0), wins.Row(i+1), least.Row(0), least.Row(i+1)
		for j, lead := range margins.Row(i) {
			if lead > 0 {
				w0[j]++
			} else {
				w1[j]++
			}
			l0[j], l1[j] = min(l0[j], lead), min(l1[j], 0-lead)
		}
	}
}
