package pipeline

import (
	"math"
	"strings"
	"testing"
)

func TestCutOffAllowsForLookAlikes(t *testing.T) {
	// Of 99 images with scores 99, 98, ..., a rate of 0.1 has room for less than 10.
	for perPerson, want := range map[int]int{1: 5, 2: 4, 9: 3} { // 5 + 2 sqrt(5), 4 + 2 sqrt(4+4) and 3 + 2 sqrt(9)
		strangers := make([]probe, 99)
		for i := range strangers {
			strangers[i] = probe{person: i / perPerson, score: float64(99 - i)}
		}
		least, err := leastAcceptedScore(strangers, 0.1, 1)
		if least != math.Nextafter(float64(99-want), 100) || err != nil {
			t.Errorf("%d images a person: got %v, %v; want %d to pass", perPerson, least, err, want)
		}
		_, err = leastAcceptedScore(strangers, 0.001, 1)
		if err == nil || !strings.Contains(err.Error(), "0.001 needs at least 999 images") {
			t.Errorf("with too few images: got %v", err)
		}
	}
}

func TestFewStrangersLeaveAMargin(t *testing.T) {
	// The mean is 2 and the variance 4/3. Student's t with 3 degrees of freedom passes 2.3534 once in 20 times.
	strangers := []probe{{person: 0, score: 1}, {person: 1, score: 1}, {person: 2, score: 3}, {person: 3, score: 3}}
	if got, want := likelyHighestScore(strangers, 4, 0.05), 2+2.3534*math.Sqrt(4.0/3*5/4); math.Abs(got-want) > 1e-3 {
		t.Errorf("got %v, want %v", got, want)
	}
}
