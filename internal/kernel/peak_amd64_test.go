//go:build !purego

package kernel

import "testing"

// BenchmarkPeak measures the float64 FMAs that one core can do: the ceiling for every product.
func BenchmarkPeak(b *testing.B) {
	const rounds, fmas = 1 << 14, 12
	peaks := map[Set]func(int){AVX2: peakAVX2, AVX512: peakAVX512}
	Each(func(set Set) {
		if peak := peaks[set]; peak != nil {
			b.Run(set.String(), func(b *testing.B) {
				for b.Loop() {
					peak(rounds)
				}
				report(b, 2*rounds*fmas*Sizes().Lanes)
			})
		}
	})
}
