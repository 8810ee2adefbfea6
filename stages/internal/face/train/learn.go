package main

import (
	"context"
	"errors"
	"log"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages/internal/face"
)

// featureUnit is about four times a feature's deviation. Learning sees (feature - mean) / featureUnit.
const featureUnit = 128

// centre is the mean of each feature.
type centre []float64

func centreOf(examples []example) centre {
	mean := make(centre, len(examples[0].features))
	for _, e := range examples {
		for i, v := range e.features {
			mean[i] += float64(v)
		}
	}
	floats.Scale(1/float64(len(examples)), mean)
	return mean
}

// inputs returns the examples as rows, in x's storage.
func (c centre) inputs(x linalg.Matrix, examples []example) linalg.Matrix {
	x = x.Reuse(len(examples), len(c))
	for i, e := range examples {
		row := x.Row(i)
		for j, v := range e.features {
			row[j] = (float64(v) - c[j]) / featureUnit
		}
	}
	return x
}

// layer rounds weights on the inputs, a row for each output, to a layer on the features themselves.
func (c centre) layer(weights linalg.Matrix, biases []float64) face.Layer {
	layer := make(face.Layer, weights.Rows)
	for i := range layer {
		step := floats.Norm(weights.Row(i), math.Inf(1)) / 127
		u := face.Unit{Scale: step / featureUnit, Bias: biases[i]}
		for j, w := range weights.Row(i) {
			steps := math.Round(w / step)
			u.Weights = append(u.Weights, byte(128+steps))
			u.Bias -= u.Scale * steps * c[j]
		}
		layer[i] = u
	}
	return layer
}

// learnRidge fits a layer by least squares, with a penalty on its weights. The outputs have a mean of zero.
func learnRidge(ctx context.Context, examples []example) (face.Layer, error) {
	const penalty = 0.02 // for each example
	mean, outputs := centreOf(examples), len(examples[0].want)
	scatter, weights := linalg.New(len(mean), len(mean)), linalg.New(outputs, len(mean))
	var x linalg.Matrix
	for batch := range slices.Chunk(examples, 2048) {
		x = mean.inputs(x, batch)
		want := linalg.New(len(batch), outputs)
		for i, e := range batch {
			copy(want.Row(i), e.want)
		}
		linalg.AddScatter(ctx, scatter, x)
		linalg.Gemm(ctx, true, false, 1, want, x, 1, weights)
	}
	for i := range mean {
		scatter.Row(i)[i] += penalty * float64(len(examples))
	}
	if !linalg.Cholesky(ctx, scatter) {
		return nil, errors.Join(errors.New("the features' scatter has no Cholesky factor"), ctx.Err())
	}
	linalg.SolveLower(ctx, scatter, weights)
	linalg.SolveLowerT(ctx, scatter, weights)
	return mean.layer(weights, make([]float64, outputs)), ctx.Err()
}

// learnLogistic fits a layer whose outputs are all log odds.
func learnLogistic(ctx context.Context, examples []example) (face.Layer, error) {
	mean, outputs := centreOf(examples), len(examples[0].want)
	net := newPerceptron(len(mean), outputs)
	net.learn(ctx, examples, mean, outputs, 4)
	return mean.layer(net[0].weights.values, net[0].biases.values.Data), ctx.Err()
}

func learnJudge(ctx context.Context, examples []example) (face.Judge, error) {
	mean := centreOf(examples)
	net := newPerceptron(len(mean), face.HiddenUnits, len(examples[0].want))
	net.learn(ctx, examples, mean, 1, 6)
	j := face.Judge{Hidden: mean.layer(net[0].weights.values, net[0].biases.values.Data)}
	copy(j.Biases[:], net[1].biases.values.Data)
	byUnit := net[1].weights.values.Transposed()
	for i := range j.Weights {
		copy(j.Weights[i][:], byUnit.Row(i))
	}
	return j, ctx.Err()
}

// A perceptron is linear layers, with the negative values between them set to zero.
type perceptron []*dense

// dense is a linear layer that is being learned. Its outputs and their slopes have a row for each example of a batch.
type dense struct {
	weights, biases parameters
	outputs, slopes linalg.Matrix
}

// newPerceptron returns small random layers, given the number of inputs and then of each layer's outputs.
func newPerceptron(sizes ...int) (net perceptron) {
	random := rand.New(rand.NewPCG(1, 2))
	for i, outputs := range sizes[1:] {
		l := &dense{weights: newParameters(outputs, sizes[i]), biases: newParameters(1, outputs)}
		for j := range l.weights.values.Data {
			l.weights.values.Data[j] = random.NormFloat64() / math.Sqrt(float64(sizes[i]))
		}
		net = append(net, l)
	}
	return net
}

// learn descends the gradient of the loss, in small batches, at a rate that falls to zero. The first
// so many outputs are log odds, with the logistic loss. The others have Huber's.
func (net perceptron) learn(ctx context.Context, examples []example, mean centre, odds, epochs int) {
	const batchSize, topRate = 256, 0.005
	random, last := rand.New(rand.NewPCG(3, 4)), net[len(net)-1]
	var x linalg.Matrix
	var wrong, missed float64
	for epoch := range epochs {
		wrong, missed = 0, 0
		random.Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
		for at := 0; at < len(examples) && ctx.Err() == nil; at += batchSize {
			batch := examples[at:min(at+batchSize, len(examples))]
			x = mean.inputs(x, batch)
			net.forward(ctx, x)
			for i, e := range batch {
				for k, want := range e.want {
					var slope float64
					got := last.outputs.At(i, k)
					switch {
					case math.IsNaN(want):
					case k < odds:
						slope = 1/(1+math.Exp(-got)) - want
						wrong += math.Abs(slope)
					default:
						slope = min(max(got-want, -0.3), 0.3)
						missed += math.Abs(got - want)
					}
					last.slopes.Set(i, k, slope)
				}
			}
			done := (float64(epoch) + float64(at)/float64(len(examples))) / float64(epochs)
			net.backward(ctx, x, topRate*min(0.02+30*done, 1-done))
		}
	}
	log.Printf("  mean error of the chances %.4f, of the moves %.4f", wrong/float64(len(examples)), missed/float64(len(examples)))
}

func (net perceptron) forward(ctx context.Context, x linalg.Matrix) {
	for i, l := range net {
		width := l.weights.values.Rows
		l.outputs, l.slopes = l.outputs.Reuse(x.Rows, width), l.slopes.Reuse(x.Rows, width)
		linalg.MulABt(ctx, l.outputs, x, l.weights.values)
		for row := range x.Rows {
			floats.Add(l.outputs.Row(row), l.biases.values.Data)
		}
		if i < len(net)-1 {
			for j, v := range l.outputs.Data {
				l.outputs.Data[j] = max(v, 0)
			}
		}
		x = l.outputs
	}
}

// backward takes one step from the last layer's slopes.
func (net perceptron) backward(ctx context.Context, x linalg.Matrix, rate float64) {
	for i, l := range slices.Backward(net) {
		inputs := x
		if i > 0 {
			before := net[i-1]
			inputs = before.outputs
			linalg.Mul(ctx, before.slopes, l.slopes, l.weights.values)
			for j, v := range inputs.Data {
				if v == 0 {
					before.slopes.Data[j] = 0
				}
			}
		}
		linalg.MulAtB(ctx, l.weights.slopes, l.slopes, inputs)
		clear(l.biases.slopes.Data)
		for row := range l.slopes.Rows {
			floats.Add(l.biases.slopes.Data, l.slopes.Row(row))
		}
		const decay = 0.2
		l.weights.step(rate, decay)
		l.biases.step(rate, 0)
	}
}

// parameters are numbers that are learned by AdamW (Loshchilov and Hutter), from running means of their slopes and the squares.
type parameters struct {
	values, slopes linalg.Matrix
	means, squares []float64
}

func newParameters(rows, cols int) parameters {
	return parameters{linalg.New(rows, cols), linalg.New(rows, cols), make([]float64, rows*cols), make([]float64, rows*cols)}
}

func (p parameters) step(rate, decay float64) {
	for i, slope := range p.slopes.Data {
		p.means[i] += 0.1 * (slope - p.means[i])
		p.squares[i] += 0.01 * (slope*slope - p.squares[i])
		p.values.Data[i] -= rate * (p.means[i]/(math.Sqrt(p.squares[i])+1e-8) + decay*p.values.Data[i])
	}
}
