package result

import "math"

// Figure returns the number that the result has in a column of results.csv, such as "eer".
// It is NaN if the cell failed, if its protocol gives no such figure, or if no column of figures has that name.
func (r Result) Figure(column string) float64 {
	if r.Summary != nil {
		if figure := r.figure(column); figure != nil {
			return *figure
		}
	}
	return math.NaN()
}

func (r Result) figure(column string) *float64 {
	ofPairs, verified, openSet := r.Pairs != nil, r.Verification != nil, r.OpenSet != nil
	switch {
	case column == "accuracy":
		return &r.Accuracy
	case column == "spread":
		return &r.Spread
	case column == "low":
		return &r.Low
	case column == "high":
		return &r.High
	case column == "balanced":
		return &r.Balanced
	case column == "guess":
		return &r.Guess
	case column == "p_value":
		return r.PValue
	case column == "dims" && r.Dims > 0:
		return new(float64(r.Dims))
	case column == "features" && r.Features > 0:
		return new(float64(r.Features))
	case column == "rank5" && !ofPairs:
		return &r.Rank5
	case column == "eer" && verified:
		return &r.Verification.EER
	case column == "tar_at_far_1pct" && verified:
		return r.Verification.TAR1
	case column == "tar_at_far_0_1pct" && verified:
		return r.Verification.TAR01
	case column == "dir_at_far_10pct" && openSet:
		return r.OpenSet.DIR10
	case column == "dir_at_far_1pct" && openSet:
		return r.OpenSet.DIR1
	case column == "auc":
		return r.AUC
	case column == "mean" && ofPairs:
		return &r.Pairs.Mean
	case column == "standard_error" && ofPairs:
		return &r.Pairs.StandardError
	case column == "false_accept" && ofPairs:
		return &r.Pairs.FalseAccept
	case column == "false_reject" && ofPairs:
		return &r.Pairs.FalseReject
	}
	return nil
}
