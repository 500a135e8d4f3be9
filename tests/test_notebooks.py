"""The notebooks: their stored outputs, their parameters, and proof that the checks can fail."""

import ast
import json
import re
import shutil
import subprocess
import sys

import nbformat
import numpy as np
import pandas as pd
import pytest
import yaml

from skewbook import figures
from skewbook._io import sources
from skewbook._io.sources import code_cells, outputs
from skewbook.site import _claims, _runs

NOTEBOOKS = {path.stem: path for path in sources.notebooks()}
OTHER_PARAMETERS = {
    "01_accuracy": {"fraud_share": 0.3, "cost_ratio": 1, "n_train": 4000, "repeats": 3},
    "02_scarce_data": {"curvature": 0, "class_ratio": 5, "minority_count": 3, "repeats": 12},
    "03_cross_entropy": {"minority_share": 0.001, "separation": 0.5},
    "04_svm": {"C": 0.05, "gamma": 10, "n_positive": 25},
    "05_boundary_skew": {
        "separation": 1,
        "minority_share": 0.02,
        "largest_n": 10_000,
        "repeats": 4,
    },
    "06_weighted_remedies": {"cost_ratio": 100, "minority_share": 0.1, "repeats": 4},
    "07_resampling": {"data_sets": ["Iris", "Glass"], "repeats": 1, "samples": 4},
    "08_evidence": {
        "data_sets": ["haberman", "glass", "ecoli"],
        "cost_ratios": [2, 10],
        "repeats": 1,
        "simulations": 10,
    },
    "your_data": {"cost_fn": 0.5, "ignore": ["TBG"], "positive": "hypothyroid", "folds": 3},
}


def prose(notebook):
    return "\n".join(o.get("data", {}).get("text/markdown", "") for o in outputs(notebook))


def check_stored_outputs(notebook, folder):
    """Strict nbval on a copy, and the two checks that nbval lacks."""
    counts = [cell.execution_count for cell in code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1)), "A cell is unexecuted; run `make refresh`."

    nbformat.write(notebook, folder / "copy.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-q", "-x"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert result.returncode == 0, f"nbval found a difference:\n{result.stdout[-4000:]}"

    for notes in map(sources.notes, outputs(notebook)):
        if "figure" in notes:
            fresh = figures.flatten(pd.read_csv(folder / f"output/figures/{notes['figure']}.csv"))
            actual, stored = (np.array(text.split(), float) for text in (fresh, notes["numbers"]))
            message = f"The numbers of {notes['figure']} changed."
            np.testing.assert_allclose(actual, stored, rtol=1e-4, atol=1e-6, err_msg=message)


def papermill(name, folder, *arguments):
    command = [sys.executable, "-m", "papermill", NOTEBOOKS[name], "run.ipynb", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_stored_outputs(name, tmp_path):
    check_stored_outputs(sources.read(NOTEBOOKS[name]), tmp_path)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("-(90 * log(0.9) + 10 * log(0.1))", "-(90 * log(0.9) + 11 * log(0.1))", "nbval found"),
        ("path, along_path,", "path, 1.001 * along_path,", "loss-convexity changed"),
    ],
    ids=["a wrong loss", "a figure's data scaled"],
)
def test_a_planted_fault_is_caught(right, wrong, message, tmp_path):
    notebook = sources.read(NOTEBOOKS["03_cross_entropy"])
    (cell,) = (cell for cell in code_cells(notebook) if right in cell.source)
    cell.source = cell.source.replace(right, wrong)
    with pytest.raises(AssertionError, match=message):
        check_stored_outputs(notebook, tmp_path)


def test_a_stripped_notebook_is_caught(tmp_path):
    notebook = sources.read(NOTEBOOKS["03_cross_entropy"])
    for cell in code_cells(notebook):
        cell.outputs, cell.execution_count = [], None
    with pytest.raises(AssertionError, match="unexecuted"):
        check_stored_outputs(notebook, tmp_path)


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_other_parameters(name, tmp_path):
    parameters = OTHER_PARAMETERS[name] | {"seed": 7, "output_dir": "else where"}
    result = papermill(name, tmp_path, "-y", yaml.safe_dump(parameters))
    assert result.returncode == 0, result.stderr[-3000:]
    assert {path.name for path in tmp_path.iterdir()} == {"run.ipynb", "else where"}

    notebook = sources.read(tmp_path / "run.ipynb")
    assert not [o.text for o in outputs(notebook) if o.get("name") == "stderr"]
    assert prose(notebook) != prose(sources.read(NOTEBOOKS[name]))
    assert not {"nan", "nan%", "nan."} & set(prose(notebook).split())
    folder = tmp_path / "else where/figures"
    for entry in json.loads((folder / "manifest.json").read_text())["figures"]:
        assert entry["parameters"]["seed"] == 7
        assert entry["variant"] in (folder / f"{entry['id']}.svg").read_text()
    if name == "02_scarce_data":  # with a straight boundary
        assert "little bias to cure" in prose(notebook)
        assert "saves in bias" not in prose(notebook)
    if name == "03_cross_entropy":
        assert "the entropy, 0.0079" in prose(notebook)  # -0.001 ln 0.001 - 0.999 ln 0.999
        scores = re.search(
            r"constant scores (\S+), .* forecast (\S+), .* one (\S+)\.", prose(notebook)
        )
        assert len(set(scores.groups())) == 3
    if name == "05_boundary_skew":  # with classes so close that most SVMs collapse
        apart, closer = map(float, re.findall(r"With the means (\S+) apart", prose(notebook)))
        assert closer < apart
        assert ("boundary moves" in prose(notebook)) != ("lost its boundary" in prose(notebook))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("minority_shar", "0.2", "no parameter minority_shar. Did you mean minority_share?"),
        ("minority_share", "ten", "minority_share must be a number from 0.001 to 0.5"),
        ("minority_share", "1.5", "minority_share must be a number from 0.001 to 0.5"),
        ("seed", "0.5", "seed must be a whole number"),
    ],
)
def test_a_bad_parameter_stops_the_run_at_once(name, value, message, tmp_path):
    result = papermill("03_cross_entropy", tmp_path, "-p", name, value)
    assert result.returncode != 0
    assert message in result.stderr
    assert not (tmp_path / "output").exists()


def test_a_figures_command_redraws_it_byte_for_byte(tmp_path):
    assert papermill("03_cross_entropy", tmp_path).returncode == 0
    first = shutil.move(tmp_path / "output/figures", tmp_path / "first")
    entry = json.loads((first / "manifest.json").read_text())["figures"][0]
    assert entry["variant"] is None
    shutil.copy(NOTEBOOKS["03_cross_entropy"], tmp_path)
    subprocess.run(f"{sys.executable} -m {entry['command']}", shell=True, cwd=tmp_path, check=True)
    for path in first.iterdir():
        assert path.read_bytes() == (tmp_path / "output/figures" / path.name).read_bytes(), (
            path.name
        )


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_no_cell_overwrites_a_parameter(name):
    """Otherwise running the first cells again in JupyterLab could fail."""
    cells = [
        c
        for c in code_cells(sources.read(NOTEBOOKS[name]))
        if "parameters" not in c.metadata.get("tags", [])
    ]
    nodes = [node for cell in cells for node in ast.walk(ast.parse(cell.source))]
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    assert not stored & set(sources.defaults(name))


@pytest.fixture(scope="module")
def results():
    return _runs.results([sources.read(path) for path in NOTEBOOKS.values()])


@pytest.mark.parametrize("claim", _claims.read(sources.ROOT), ids=lambda claim: claim.claim[:40])
def test_each_verdict_follows_from_its_number(claim, results):
    assert claim.verdict in ("holds", "holds under a condition", "does not hold")
    assert bool(claim.condition) == (claim.verdict == "holds under a condition")
    claim.check(results)
    name, (low, _) = next(iter(claim.requires.items()))
    with pytest.raises(ValueError, match="Revise the verdict"):
        claim.check(results | {name: low - 1})


def test_the_defaults_support_what_the_chapters_openings_say(results):
    assert results["cost_threshold_worst"] < 1.02
    assert results["balancing_imbalanced_equal"] > 2
    assert results["angle_imbalance_ratio"] < 1.1
    assert results["collapse_agreement"] == 1
    assert results["phase_agreement"] > 0.95
    assert results["weight_agreement"] > 0.95
    assert (
        min(
            results["double_counting"] - 1,
            results["misspecified_weight_gain"],
            results["svm_weight_gain"],
        )
        > 0.1
    )
    assert results["resampling_auc_change"] < 0.002
    assert results["leak_wrong"] > 0.9 > 0.6 > results["leak_right"]
    assert results["blind_dearer"] > 3 * results["blind_cheaper"]
    assert results["svm_weights_multiple"] < 0.95 < 1.05 < results["boosting_weights_multiple"]
    assert results["coverage_low"] > 0.9
    assert results["table_minimum_bias"] < 0 < results["headline_bias_high"]
