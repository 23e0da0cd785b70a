"""The experiments of Foti (2011), with the models in the paper's own form.

The networks are ours: the paper's toy network exists only as a picture, and its real ones came from other sources
and were thinned in ways that it does not state. So its figures are context, not targets.
"""

from tnbench import Comparison, Reported, Suite

_PLAIN = (
    "relevance=true,weighting=raw,degrees=false,background=false,exclusivity=0,start=random,memberships=own"
)
_FIRST_SNAPSHOT, _NMF = "clustering:step=0", f"nmf:{_PLAIN},b=2"
_TABLE_2 = {"toy": (4, 0.5850), "world-trade": (13, -0.1022), "sp500": (11, 0.5883)}  # as reported

SUITE = Suite(
    (
        Comparison(_FIRST_SNAPSHOT, tuple(_TABLE_2), (_NMF,)),
        # Figures 6 to 8: rank and regularisation, beside the baseline that the paper calls for.
        Comparison(
            "edge-weights",
            ("sp500",),
            (
                *(f"nptf:rank={r},penalty={p},smoothing={p}" for r in (5, 10, 20) for p in (0.1, 1, 10)),
                "global-mean",
            ),
        ),
        # Figure 11: the initial rank. The ten seeds are ten starting points.
        Comparison("clustering", ("world-trade",), tuple(f"pptf:rank={r},{_PLAIN}" for r in (5, 10, 20, 30))),
    ),
    tuple(
        Reported(_FIRST_SNAPSHOT, dataset, _NMF, metric, value, source="Foti 2011, Table 2, on other data")
        for dataset, values in _TABLE_2.items()
        for metric, value in zip(("k_eff", "modularity"), values, strict=True)
    ),
)
