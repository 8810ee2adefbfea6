package score

// OfUnseenPeople reports whether the figures are for a gallery or for pairs, which test people apart from those in training.
func (s *Summary) OfUnseenPeople() bool {
	return s.Pairs != nil || len(s.folds) > 0 && s.folds[0].Gallery != nil
}
