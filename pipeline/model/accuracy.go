package model

// Accuracy counts how a model did on images that have labels.
type Accuracy struct {
	// Tested counts the images of people whom the model knows, and Correct those that it named rightly.
	Correct int     `json:"correct"`
	Tested  int     `json:"tested"`
	Rate    float64 `json:"accuracy"`
	// Seen and SeenCorrect are the parts of those that the model was trained on or has enrolled, and which therefore flatter it.
	Seen        int `json:"seen"`
	SeenCorrect int `json:"seen_correct"`
	// Strangers counts the images with any other label, and TurnedAway those that got no name.
	Strangers  int `json:"strangers"`
	TurnedAway int `json:"turned_away"`

	known map[string]bool
}

// NewAccuracy starts a count for m's predictions.
func (m *Model) NewAccuracy() *Accuracy {
	a := &Accuracy{known: map[string]bool{}}
	for _, name := range m.Classes {
		a.known[name] = true
	}
	return a
}

// Add counts those of the predictions that have a label.
func (a *Accuracy) Add(predictions []Prediction) {
	count := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	for _, p := range predictions {
		known, right := a.known[p.Truth], p.Label != nil && *p.Label == p.Truth
		count(&a.Tested, known)
		count(&a.Correct, right)
		count(&a.Seen, known && p.Seen)
		count(&a.SeenCorrect, right && p.Seen)
		count(&a.Strangers, !known && p.Truth != "")
		count(&a.TurnedAway, !known && p.Truth != "" && p.Label == nil)
	}
	a.Rate = float64(a.Correct) / float64(max(a.Tested, 1))
}
