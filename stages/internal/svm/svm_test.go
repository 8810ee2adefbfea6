package svm

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"example.com/runpipe/internal/linalg"
)

// A fixed seed makes every run try the same cases. -rapid.seed=N tries others.
var _ = flag.Set("rapid.seed", "1")

// clouds returns p.Rows points of d features, whose sides' means are gap apart.
// Coarse points lie on a small grid, so that many coincide, within a side and across.
func clouds(seed uint64, p Problem, d int, gap float64, coarse bool) linalg.Matrix {
	random, z := rand.New(rand.NewPCG(seed, 0)), linalg.New(p.Rows, d)
	for i := range p.Rows {
		for j := range d {
			v := random.NormFloat64()/float64(j+1) + p.label(i)*gap/2/math.Sqrt(float64(d))
			if coarse {
				v = math.Round(v)
			}
			z.Set(i, j, v)
		}
	}
	return z
}

func gram(z linalg.Matrix) linalg.Matrix {
	q := linalg.New(z.Rows, z.Rows)
	linalg.MulABt(context.Background(), q, z, z)
	return q
}

// verify checks the optimality conditions from scratch, and returns the primal and dual objectives.
func verify(t rapid.TB, q linalg.Matrix, p Problem, s Solution) (primal, dual float64) {
	var sum float64
	for i, a := range s.Coef {
		value := linalg.Dot(q.Row(i), s.Coef)
		alpha, margin := p.label(i)*a, p.label(i)*(value+s.Bias)
		switch slack := Tolerance + 1e-6; {
		case alpha < 0 || alpha > p.Cost:
			t.Fatalf("row %d: alpha %g is outside [0, %g]", i, alpha, p.Cost)
		case alpha < p.Cost && margin < 1-slack, alpha > 0 && margin > 1+slack:
			t.Fatalf("row %d: alpha %g of %g, yet its margin is %g", i, alpha, p.Cost, margin)
		case math.Abs(value-s.Values[i]) > 1e-6:
			t.Fatalf("row %d: value %g, want %g", i, s.Values[i], value)
		}
		sum += a
		primal += a*value/2 + p.Cost*max(0, 1-margin)
		dual += alpha - a*value/2
	}
	if math.Abs(sum) > 1e-8*p.Cost {
		t.Fatalf("the multipliers sum to %g", sum)
	}
	return primal, dual
}

func TestSolversAgreeAndAreOptimal(t *testing.T) {
	var solver Solver // shared, so that stale scratch would show
	rapid.Check(t, func(rt *rapid.T) {
		p := Problem{Rows: rapid.SampledFrom([]int{2, 3, 7, 16, 33, 100, 257, 600}).Draw(rt, "rows")}
		size := rapid.IntRange(1, p.Rows-1).Draw(rt, "size")
		p.From = rapid.IntRange(0, p.Rows-size).Draw(rt, "from")
		p.To, p.Cost = p.From+size, math.Pow(10, float64(rapid.IntRange(-3, 4).Draw(rt, "log cost")))
		z := clouds(rapid.Uint64().Draw(rt, "seed"), p, rapid.IntRange(1, 40).Draw(rt, "d"),
			rapid.Float64Range(0, 3).Draw(rt, "gap"), rapid.Bool().Draw(rt, "coarse"))
		q := gram(z)

		var primals, duals []float64
		for _, solve := range []func() (Solution, error){
			func() (Solution, error) { return solver.Dense(t.Context(), q, p) },
			func() (Solution, error) { return solver.Linear(t.Context(), z, p) },
		} {
			s, err := solve()
			if err != nil {
				rt.Fatal(err)
			}
			primal, dual := verify(rt, q, p, s)
			primals, duals = append(primals, primal), append(duals, dual)
		}
		// Each row adds at most cost * Tolerance to the duality gap.
		if gap := slices.Max(primals) - slices.Min(duals); gap > float64(p.Rows)*p.Cost*Tolerance {
			rt.Fatalf("primal objectives %v, dual %v", primals, duals)
		}
	})
}

func TestTallOverlappingClassesConverge(t *testing.T) {
	p := Problem{Rows: 2000, To: 900, Cost: 1000}
	z := clouds(1, p, 30, 0.1, false)
	s, err := new(Solver).Linear(t.Context(), z, p)
	if err != nil {
		t.Fatal(err)
	}
	if primal, dual := verify(t, gram(z), p, s); primal-dual > 1e-4*primal {
		t.Errorf("primal objective %g, dual %g", primal, dual)
	}
}

// The working sets would hide a poor start, at a cost that grows as the square of the rows.
func TestSmoothingAloneIsOptimal(t *testing.T) {
	for _, cost := range []float64{0.01, 1, 100} {
		var s Solver
		p := Problem{Rows: 1500, From: 200, To: 800, Cost: cost}
		z, w := clouds(1, p, 20, 0.2, false), make([]float64, 20)
		s.dual.start(p)
		s.smoothing.run(t.Context(), z, p, &s.dual, w, 0)
		(&linearKernel{z: z}).subtract(w, s.dual.residual)
		verify(t, gram(z), p, s.solution(p))
	}
}

func TestBiasIsMidwayWhenNoRowIsOnTheMargin(t *testing.T) {
	// w = 0.01 (5+9-1-2) = 0.11. Any bias from -1-0.11 to 1-0.99 is optimal.
	z := linalg.Wrap(4, 1, []float64{5, 9, 1, 2})
	s, err := new(Solver).Dense(t.Context(), gram(z), Problem{Rows: 4, To: 2, Cost: 0.01})
	if err != nil || math.Abs(s.Bias+0.55) > 1e-12 {
		t.Errorf("bias %g, %v; want -0.55", s.Bias, err)
	}
}

func TestHopelessProblemIsAnError(t *testing.T) {
	for _, rows := range []int{60, 300} {
		p := Problem{Rows: rows, To: 30, Cost: 1e30}
		if _, err := new(Solver).Linear(t.Context(), clouds(1, p, 3, 0, false), p); !errors.Is(err, ErrNoConvergence) {
			t.Errorf("%d rows: got %v", rows, err)
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	p := Problem{Rows: 1000, To: 500, Cost: 1}
	if _, err := new(Solver).Linear(ctx, clouds(1, p, 3, 0, false), p); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSmallProblemAllocatesNothing(t *testing.T) {
	var solver Solver
	p := Problem{Rows: 16, To: 8, Cost: 1}
	q, ctx := gram(clouds(1, p, 49, 1, false)), t.Context()
	if n := testing.AllocsPerRun(5, func() { _, _ = solver.Dense(ctx, q, p) }); n > 0 {
		t.Errorf("%g allocations", n)
	}
}

func ExampleSolver_Linear() {
	z := linalg.Wrap(4, 1, []float64{4, 3, 1, 0})
	s, _ := new(Solver).Linear(context.Background(), z, Problem{Rows: 4, To: 2, Cost: 10})
	fmt.Printf("%.2f %.2f\n", s.Coef, s.Bias)
	// Output: [0.00 0.50 -0.50 0.00] -2.00
}
