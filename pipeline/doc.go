// Package pipeline runs face recognition experiments: it turns an [Experiment] into steps,
// takes from the cache those that are there, computes the rest, and gathers the results.
//
//	load --> split --> for each fold: project --> fit --> score --> results, report
//
// [Run] is the main job. [Plan], [RunShare], [Inspect], [Export] and [Train] take the same
// Experiment and share its cache. To call one stage on its own, see the packages under stages.
// Package cluster runs the shares on Slurm.
package pipeline
