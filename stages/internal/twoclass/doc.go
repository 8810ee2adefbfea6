// Package twoclass builds classifiers of many classes from linear or Gaussian rules for two.
//
// The rules are [Margin] (the SVM and the Fisher large margin classifier, FLMC) and [ScatterDifference].
// Either is fitted to every pair of classes or to each class against the rest, as [Multi] says.
// A two-class problem has n rows x of d features, out of N rows in L classes. Sw is its within-side scatter, g the
// difference of its sides' means, and H the n x n matrix that subtracts each side's mean, so that Sw = X'HX.
//
// # FLMC's solvers
//
// FLMC is an SVM under the metric M = (I + eta Sw)^-1. Package svm solves the SVM, and this package only brings
// it the metric, in the smaller of two forms. The primal form factors the d x d matrix M^-1 = LL', and passes
// the whitened rows L^-1 x. The dual form passes the n x n kernel XMX', which deflate.go makes from XX' alone.
// Every route finds the same w, and oracle_test.go holds them all to the paper's literal formulas.
//
//	problem            form      when                                  function        file
//	a pair             primal    n > max(d, 128)                       solveWhitened   primal.go
//	a pair             dual      otherwise                             solvePairDual   dual.go
//	one and the rest   dual      N <= d, or the kernel is cheaper      restDual        rest.go
//	one and the rest   primal    otherwise                             restPrimal      rest.go
//	pooled scatter     primal    d <= N: whiten once for all classes   pooledPrimal    pooled.go
//	pooled scatter     dual      d > N: deflate once for all classes   pooledDual      pooled.go
//
// Read the first route first: it is the paper's own. The choice is made in margin.go, and for one and the rest in rest.go.
// A pair's or a class's dual form that would lose too many digits falls back on the primal, if d <= N.
// With eta = 0 the same routes fit the plain SVM. A Gaussian kernel has only the dual form, and kernel.go streams one too large to hold.
package twoclass
