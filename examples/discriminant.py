"""A method of your own, from scikit-learn. Its keys are axes of the grid:

runpipe run faces --project python:path=discriminant.py:dims=20,40 --fit python:path=discriminant.py:shrink=0.1,0.5
"""

from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis


def transformer(dims: int = 40) -> PCA:
    return PCA(dims, svd_solver="full")


def classifier(shrink: float = 0.1) -> LinearDiscriminantAnalysis:
    return LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrink)
