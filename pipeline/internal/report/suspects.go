package report

import (
	"fmt"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/score"
)

// Suspects is the images and labels that one cell takes to be wrong.
type Suspects struct {
	Cell    int // a place in Run.Cells
	All     []score.Suspect
	Summary string           // says how many there are, and what they explain
	Faces   stages.ImageList // of [Suspects.Rows]; empty for a table of features
}

// shown returns the first few suspects of each kind.
func (s *Suspects) shown() (shown []score.Suspect) {
	for _, ofKind := range group.Items(s.All, func(s score.Suspect) string { return s.Kind }) {
		shown = append(shown, slice.First(ofKind, MaxMistakes)...)
	}
	return shown
}

// Rows returns the images that the page shows: two for each suspect.
func (s *Suspects) Rows() (rows []int) {
	for _, suspect := range s.shown() {
		rows = append(rows, suspect.Row, suspect.Other)
	}
	return rows
}

// SuspectLineups sets each suspect that is shown beside the person whom it seems to be.
func (p *page) SuspectLineups() (lineups []lineup) {
	if p.Suspects == nil {
		return nil
	}
	rows := p.Suspects.Rows()
	face := func(role string, i int) portrait {
		f := Face{Row: rows[i]}
		if i < len(p.Suspects.Faces) {
			f.Image = p.Suspects.Faces[i]
		}
		return p.portrait(role, f)
	}
	for i, s := range p.Suspects.shown() {
		caption := "A wrong label? Its cosine with the other person is higher by %.2f."
		if s.Kind == score.Alias {
			caption = "One person under two labels? Their cosine is %.2f."
		}
		lineups = append(lineups, lineup{[]portrait{face("labelled", 2*i), face("seems to be", 2*i+1)}, fmt.Sprintf(caption, s.Score)})
	}
	return lineups
}
