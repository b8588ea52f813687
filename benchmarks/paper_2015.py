"""Liu et al. 2015: VRCA beside its baselines (Tables 2 and 3), and max_features (Figure 1)."""

import common

import random
import statistics
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from minisom import MiniSom
from scipy.sparse import csr_matrix
from sklearn.cluster import DBSCAN, Birch, KMeans, SpectralClustering
from sklearn.decomposition import NMF, LatentDirichletAllocation, TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score, rand_score
from sklearn.preprocessing import normalize

from covey_core import Index, VrcaOptions
from covey_core.hits.resolving import Hits, resolve
from covey_core.options import never_stop
from covey_core.reconstruction.training import partition
from plots import panels
from vrca_speed import PAGE, labelled_set, tf_idf

SEEDS, SECONDS_EACH = 5, 5
MAX_FEATURES = [10, 25, 50, 100, 200, 300, 500, 1000, 2000]


@dataclass
class Corpus:
    name: str
    topics: list[str]
    hits: Hits
    weights: csr_matrix
    counts: csr_matrix

    @staticmethod
    def of(name: str, index: Index, labels: dict[str, str], source: Path) -> Corpus:
        ids = list(labels)
        texts = {doc["id"]: f"{doc['title']} {doc['text']}" for doc in common.read_jsonl(source)}
        counts = CountVectorizer(stop_words="english", min_df=2).fit_transform(map(texts.get, ids))
        hits = resolve(index, ids, (), never_stop)
        return Corpus(name, list(labels.values()), hits, tf_idf(index, ids), counts)

    @property
    def k(self) -> int:
        return len(set(self.topics))


Method = Callable[[Corpus, int], np.ndarray]


def vrca(corpus: Corpus, seed: int, count_given: bool = True, **options: int) -> np.ndarray:
    request = VrcaOptions(p=corpus.k * count_given, **options)
    group_of, item_of = partition(corpus.hits.items, request, seed=seed), corpus.hits.ranked.item_of
    return np.where(item_of < 0, item_of, group_of[item_of])


def lsa(corpus: Corpus, seed: int) -> np.ndarray:
    return normalize(TruncatedSVD(100, random_state=seed).fit_transform(corpus.weights))


def k_means(corpus: Corpus, seed: int) -> np.ndarray:
    return KMeans(corpus.k, n_init=1, random_state=seed).fit_predict(corpus.weights)


def lsa_k_means(corpus: Corpus, seed: int) -> np.ndarray:
    return KMeans(corpus.k, n_init=1, random_state=seed).fit_predict(lsa(corpus, seed))


def dbscan(corpus: Corpus, seed: int, eps: float) -> np.ndarray:
    return DBSCAN(eps).fit_predict(lsa(corpus, seed))


def birch(corpus: Corpus, seed: int) -> np.ndarray:
    return Birch(threshold=0.6, n_clusters=corpus.k).fit_predict(lsa(corpus, seed))


def spectral(corpus: Corpus, seed: int) -> np.ndarray:
    model = SpectralClustering(
        corpus.k, affinity="nearest_neighbors", eigen_solver="lobpcg", assign_labels="cluster_qr",
        random_state=seed,
    )  # fmt: skip
    return model.fit_predict(lsa(corpus, seed))


def nmf(corpus: Corpus, seed: int) -> np.ndarray:
    model = NMF(corpus.k, max_iter=100, random_state=seed)
    shares = model.fit_transform(corpus.weights)
    return (shares * np.linalg.norm(model.components_, axis=1)).argmax(axis=1)


def lda(corpus: Corpus, seed: int) -> np.ndarray:
    model = LatentDirichletAllocation(corpus.k, max_iter=10, random_state=seed)
    return model.fit_transform(corpus.counts).argmax(axis=1)


def som(corpus: Corpus, seed: int) -> np.ndarray:
    vectors = lsa(corpus, seed)
    model = MiniSom(1, corpus.k, vectors.shape[1], sigma=0.5, random_seed=seed)
    model.random_weights_init(vectors)
    model.train(vectors, 50_000, random_order=True)
    return np.array([model.winner(vector)[1] for vector in vectors])


def best_dbscan(corpus: Corpus) -> Method:
    """DBSCAN takes no count, so it gets the radius that the labels show to be best."""
    radii = [partial(dbscan, eps=eps) for eps in (0.4, 0.5, 0.6, 0.7)]
    return max(radii, key=lambda run: normalized_mutual_info_score(corpus.topics, run(corpus, 0)))


def measure(corpus: Corpus, method: Method) -> list[str]:
    """Means over SEEDS runs, or over as many as start within SECONDS_EACH."""
    runs, seconds = [], []
    while len(runs) < SEEDS and sum(seconds) < SECONDS_EACH:
        started = time.process_time()
        runs.append(method(corpus, len(runs)))
        seconds.append(time.process_time() - started)
    scores = [
        f"{statistics.fmean(score(corpus.topics, groups) for groups in runs):.3f}"
        for score in (normalized_mutual_info_score, adjusted_rand_score, rand_score)
    ]
    clusters = statistics.fmean(np.unique(groups[groups >= 0]).size for groups in runs)
    return [*scores, f"{clusters:.0f}", f"{statistics.median(seconds):.3f}", str(len(runs))]


def compare(corpus: Corpus, marker: str, write: bool) -> None:
    methods: dict[str, Method] = {
        "VRCA": vrca,
        "VRCA, own count": partial(vrca, count_given=False),
        "VRCA as published": partial(vrca, as_published=True),
        "VRCA as published, own count": partial(vrca, count_given=False, as_published=True),
        "k-means": k_means,
        "k-means on LSA": lsa_k_means,
        "DBSCAN on LSA": best_dbscan(corpus),
        "BIRCH on LSA": birch,
        "Spectral on LSA": spectral,
        "SOM on LSA": som,
        "NMF": nmf,
        "LDA": lda,
    }
    rows = [[name, *measure(corpus, method)] for name, method in methods.items()]
    header = ["Method", "NMI", "ARI", "Rand index", "Clusters", "CPU seconds", "Runs"]
    common.publish(PAGE, marker, header, rows, write)


def mean_nmi(corpus: Corpus, **options: int) -> float:
    runs = (vrca(corpus, seed, **options) for seed in range(SEEDS))
    return statistics.fmean(normalized_mutual_info_score(corpus.topics, run) for run in runs)


def sweep(corpora: list[Corpus], work: Path, write: bool) -> None:
    with panels("vrca-max-features", len(corpora), work, write) as row:
        for corpus, axes in zip(corpora, row, strict=True):
            for name, flag in (("default", False), ("as published", True)):
                scores = [mean_nmi(corpus, max_features=n, as_published=flag) for n in MAX_FEATURES]
                axes.semilogx(MAX_FEATURES, scores, marker="o", markersize=4, label=name)
            axes.axvline(300, color="grey", linestyle=":")
            axes.set_xticks(ticks := [10, 30, 100, 300, 1000], ticks)
            axes.set(title=corpus.name, xlabel="max_features", ylim=(0.4, 0.8))
        row[0].set_ylabel("NMI")
        row[0].legend(frameon=False, loc="lower right")


def main() -> None:
    arguments = common.parser(__doc__).parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    warnings.filterwarnings("ignore", "Graph is not fully connected|Exited")
    index, labels = labelled_set(arguments.data, arguments.work, "20ng")
    sample = dict(random.Random(0).sample(list(labels.items()), 2000))
    reuters = labelled_set(arguments.data, arguments.work, "reuters")
    posts, wires = (arguments.data / name / "docs.jsonl.gz" for name in ("20ng", "reuters"))
    corpora = {
        "2015-sample": Corpus.of("Newsgroups, 2,000", index, sample, posts),
        "2015-20ng": Corpus.of("Newsgroups, all", index, labels, posts),
        "2015-reuters": Corpus.of("Reuters", *reuters, wires),
    }
    vrca(corpora["2015-sample"], 0)  # Loads the kernels.
    for marker, corpus in corpora.items():
        compare(corpus, marker, arguments.write)
    sweep(list(corpora.values()), arguments.work, arguments.write)


if __name__ == "__main__":
    main()
