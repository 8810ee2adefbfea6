package score

// Verdict reads the p-value of one of several comparisons with the top cell. Among many, some
// fall under 5% by chance, so a difference is called real only if it passes Bonferroni's correction.
func Verdict(p float64, comparisons int) string {
	const scoreBits = 0.05
	switch {
	case p < scoreBits/float64(comparisons):
		return "worse"
	case p < scoreBits:
		return "perhaps worse"
	default:
		return "too close to call"
	}
}
