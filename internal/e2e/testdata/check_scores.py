"""The verification and open-set rates are what scikit-learn's roc_curve gives on the exported scores."""

import unittest
from pathlib import Path

import numpy as np
import pandas as pd
from harness import runpipe
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_curve

MOST_EXACT_PAIRS = 1 << 18  # in a fold; more are counted in a histogram


def setUpModule() -> None:
    runpipe("synth faces --classes 40 --per-class 10 --size 12x14")


def evaluate(line: str) -> tuple[pd.Series, pd.DataFrame, pd.DataFrame]:
    """One cell's row of results.csv, its predictions and its scores."""
    runpipe(f"export {line} --scores --to scores.arrow")
    out = Path(runpipe(f"run {line}")["out"])
    return pd.read_csv(out / "results.csv").iloc[0], pd.read_feather(out / "predictions.arrow"), pd.read_feather("scores.arrow")


class Scores(unittest.TestCase):
    def check_verification(self, result: pd.Series, scores: pd.DataFrame, tolerance: float) -> None:
        far, tar, _ = roc_curve(scores["genuine"], scores["score"], drop_intermediate=False)
        want = [np.interp(0, far - (1 - tar), far), tar[far <= 0.01].max(), tar[far <= 0.001].max()]
        self.assertTrue(0 < want[0] < 0.5 and want[2] < want[1] < 1, f"{want} is too easy or too hard to show anything")
        assert_allclose(result[["eer", "tar_at_far_1pct", "tar_at_far_0_1pct"]].astype(float), want, rtol=0, atol=tolerance)

    def test_verification(self) -> None:
        for fit in ("lda", "lda:dims=5:metric=cosine", "nearest:rule=mean", "flmc", "svm:multi=ovr", "flmc:multi=dag", "lda --mirror"):
            with self.subTest(fit):
                result, predictions, scores = evaluate(f"faces --fit {fit}")
                self.check_verification(result, scores, 1e-12)
                chosen = predictions.merge(scores, left_on=["fold", "path", "predicted"], right_on=["fold", "path", "candidate"])
                self.assertEqual(len(chosen), 400)
                assert_array_equal(chosen["score_x"], chosen["score_y"])

    def test_verification_from_a_histogram(self) -> None:
        runpipe("synth crowd --classes 400 --per-class 4 --size 12x14")
        result, _, scores = evaluate("crowd --fit lda --split kfold:n=2")
        self.assertGreater(scores.groupby("fold").size().min(), MOST_EXACT_PAIRS)
        self.check_verification(result, scores, 1.5 / scores["genuine"].sum())  # a bin's edge may move one genuine pair

    def test_open_set(self) -> None:
        result, _, scores = evaluate("faces --fit lda --split openset")
        self.check_verification(result, scores, 1e-12)
        probes = scores.groupby(["fold", "path"])
        top, known = scores.loc[probes["score"].idxmax()], probes["genuine"].any().to_numpy()
        self.assertEqual(((~known).sum(), known.sum(), top["genuine"].sum()), (400, result["tested"], result["correct"]))
        counted = top[top["genuine"] | ~known]  # a known person under the wrong name is never a detection
        far, detected, _ = roc_curve(counted["genuine"], counted["score"], drop_intermediate=False)
        want = [detected[far <= rate].max() * result["accuracy"] for rate in (0.1, 0.01)]
        self.assertTrue(0 < want[1] < want[0] < 1)
        assert_allclose(result[["dir_at_far_10pct", "dir_at_far_1pct"]].astype(float), want, rtol=0, atol=1e-12)


unittest.main()
