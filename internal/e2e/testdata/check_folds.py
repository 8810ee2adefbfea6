"""A method that is learned in Python for each fold comes back without a leak."""

import unittest

import numpy as np
import pandas as pd
from harness import counts, refusal, runpipe, values
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier

runpipe("synth faces --classes 12 --per-class 10 --size 12x14")
MINE = "--project table:path=mine.fold{fold}.arrow"


def learn(split: str) -> list[pd.DataFrame]:
    """Write a table of 6 discriminants for each fold, with its rows shuffled."""
    tables = []
    for fold, file in enumerate(runpipe(f"export faces --project meansvd:k=4 --split {split} --to in.arrow")["files"]):
        table = pd.read_feather(file).sample(frac=1, random_state=fold)
        x, train = values(table), table["role"] == "train"
        mine = LinearDiscriminantAnalysis(n_components=6).fit(x[train], table["label"][train]).transform(x)
        tables.append(table[["path", "label", "role"]].assign(**{f"f{j}": mine[:, j] for j in range(6)}))
        tables[-1].to_feather(f"mine.fold{fold}.arrow")
    return tables


def nearest(tables: list[pd.DataFrame], dims: int, known: str = "train") -> tuple[int, int]:
    right = []
    for table in tables:
        x, y, enrolled, test = values(table)[:, :dims], table["label"], table["role"] == known, table["role"] == "test"
        right.append(KNeighborsClassifier(1).fit(x[enrolled], y[enrolled]).predict(x[test]) == y[test])
    return int(np.concatenate(right).sum()), sum(map(len, right))


class Folds(unittest.TestCase):
    def test_a_sweep_of_dims_agrees_with_scikit_learn(self) -> None:
        for split, known in (("kfold:n=3", "train"), ("disjoint:n=3", "gallery")):
            tables = learn(split)
            want = [nearest(tables, dims, known) for dims in (1, 2, 6)]
            self.assertEqual(counts(f"faces {MINE}:dims=1,2,6 --split {split} --fit nearest"), want)

    def test_only_a_changed_fold_is_computed_again(self) -> None:
        tables, line = learn("kfold:n=3"), f"run faces {MINE} --split kfold:n=3 --fit lda"
        runpipe(line)
        tables[1].assign(f0=0.5).to_feather("mine.fold1.arrow")
        self.assertEqual(runpipe(line)["stages"]["fit"]["computed"], 1)

    def test_a_file_must_be_its_folds(self) -> None:
        tables, line = learn("kfold:n=3"), f"run faces {MINE} --split kfold:n=3"
        self.assertIn("made for another fold", refusal(f"{line}:seed=9"))
        self.assertIn("--select tests training images", refusal(f"{line} --fit lda --fit nearest --select"))
        self.assertIn("add the --split", refusal(f"export faces {MINE} --to out.arrow"))
        self.assertIn("is an input", refusal(f"export faces {MINE} --split kfold:n=3 --to mine.arrow --force"))
        wrong = {"made for another fold": tables[1], "no role column": tables[2].drop(columns="role"), "no row for 1": tables[2][1:]}
        for words, table in wrong.items():
            table.to_feather("mine.fold2.arrow")
            self.assertIn(words, refusal(line))


unittest.main()
