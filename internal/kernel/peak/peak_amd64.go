// Package peak measures the float64 multiply-adds that one core can do, which is the ceiling for every product. Only its benchmark uses it.
package peak

// fmas is the number of independent vector multiply-adds in a round.
const fmas = 12

func roundsAVX2(n int)
func roundsAVX512(n int)
