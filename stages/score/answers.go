package score

import (
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// Answers returns what a summary's JSON leaves out and [Compare] needs: a byte for each test, which says how it went.
func (s *Summary) Answers() []byte {
	return slice.Map(s.results, func(r result) byte { return byte(r) })
}

// Restore makes a summary that was read from JSON the equal of the one that [Summarize] gave for index and folds.
func (s *Summary) Restore(index *stages.Index, folds []stages.Fold, answers []byte) {
	s.index, s.folds = index, folds
	s.results = slice.Map(answers, func(b byte) result { return result(b) })
}
