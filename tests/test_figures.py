"""A figure's files, its numbers and its citation."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import calibration_curve

from skewbook import chapter, figures, plots
from skewbook._io import sources
from skewbook.figures import _citations


def test_the_sites_address_reaches_the_links_of_the_books_own_figures(monkeypatch):
    config = sources.config() | {"html": {"baseurl": "https://example.org/book/"}}
    monkeypatch.setattr(_citations, "_config", lambda: config)
    entry = json.loads((sources.ROOT / "tests/stored/manifest-1.json").read_text())["figures"][0]
    link = f"https://example.org/book/notebooks/{entry['notebook']}.html#{entry['id']}"
    assert _citations.address(entry) == link
    assert f"url = {{{link}}}" in _citations.bibtex(entry | {"variant": None})
    assert "url" not in _citations.bibtex(entry | {"variant": "0123abcd"})


def test_a_figures_csv_holds_what_was_drawn(tmp_path):
    fig, ax = plots.panels("Left")
    plots.estimate(ax, [0, 1], [5, 6], ([4, 4], [7, 8]), "measured")
    plots.reference(ax, "floor", y=2)
    ax.set(xticks=[0, 1], xticklabels=["one", "two"], ylabel="cost")
    chapter.start("mine", {"output_dir": str(tmp_path)}).figure(
        fig, "a-b", caption="Up 5%.", alt="Dots."
    )
    numbers = pd.read_csv(tmp_path / "figures/a-b.csv").astype(object).fillna("")
    assert numbers[["mark", "category", "y", "y_end"]].to_numpy().tolist() == [
        ["point", "one", 5, ""],
        ["point", "two", 6, ""],
        ["rule", "", 2, ""],
        ["interval", "one", 4, 7],
        ["interval", "two", 4, 8],
    ]
    assert re.search(
        r"skewbook-a-b-\w{8},.*Up 5\\%", (tmp_path / "figures/figures.bib").read_text(), re.S
    )


def test_a_reliability_diagram_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    q = rng.uniform(0.3, 1, 400)  # which leaves the first bin empty
    y = rng.random(400) < q**2
    _, ax = plots.panels()
    plots.reliability(ax, y, q, [0.25, 0.5, 0.75], "model")
    share, predicted = calibration_curve(y, q, n_bins=4)
    np.testing.assert_allclose(ax.lines[0].get_xydata(), np.c_[predicted, share])
    low, high = np.array(ax.collections[0].get_segments())[:, :, 1].T
    cases = np.histogram(q, [0.25, 0.5, 0.75, 1])[0]
    for end in (low, high):  # Wilson's ends lie 1.96 of their own standard errors from the share.
        np.testing.assert_allclose(abs(end - share), 1.96 * np.sqrt(end * (1 - end) / cases), 1e-4)


def test_a_manifest_of_format_1_opens_and_a_later_one_is_left_alone(tmp_path):
    stored = sources.ROOT / "tests/stored/manifest-1.json"
    shutil.copy(stored, tmp_path / "manifest.json")
    figures.write_manifest(tmp_path, figures.read_manifest(tmp_path))
    assert json.loads((tmp_path / "manifest.json").read_text()) == json.loads(stored.read_text())
    (tmp_path / "manifest.json").write_text('{"format": 2, "figures": []}')
    with pytest.raises(ValueError, match="upgrade skewbook"):
        figures.read_manifest(tmp_path)


def test_the_readers_own_variables_are_harmless(tmp_path):
    namespace = {"output_dir": str(tmp_path), "seed": 0, "sede": 1, "In": ["sede = 1"]}
    assert chapter.start("mine", namespace)
    with pytest.raises(ValueError, match="Did you mean seed"):
        chapter.start("mine", namespace | {"In": ["# Parameters\nsede = 1"]})
