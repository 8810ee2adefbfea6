package peak

import (
	"testing"

	"example.com/runpipe/internal/kernel"
)

func BenchmarkPeak(b *testing.B) {
	const n = 1 << 14
	kernel.Each(b, func(b *testing.B) {
		rounds := map[kernel.Set]func(int){kernel.AVX2: roundsAVX2, kernel.AVX512: roundsAVX512}[kernel.Active()]
		if rounds == nil {
			b.Skip("the portable kernels have no vectors")
		}
		for b.Loop() {
			rounds(n)
		}
		b.ReportMetric(float64(2*n*fmas*kernel.Sizes().Lanes*b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
	})
}
