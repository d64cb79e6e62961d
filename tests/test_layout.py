import re
import subprocess
import sys
from pathlib import Path

import proci_engine

ROOT = Path(__file__).parent.parent
ENGINE = Path(proci_engine.__file__).parent
LAYERS = ["runtime", "data", "llm", "stats", "estimators", "confounders", "gpi", "diagnostics", "analysis"]
LAYERS += ["report", "experiments"]


def test_a_folder_imports_only_those_above_it_and_never_the_app():
    assert {path.parent.name for path in ENGINE.glob("*/*.py")} == set(LAYERS)
    for path in ENGINE.glob("*/**/*.py"):
        source = path.read_text(encoding="utf-8")
        assert set(re.findall(r"from proci_engine\.(\w+)", source)) <= set(
            LAYERS[: LAYERS.index(path.relative_to(ENGINE).parts[0]) + 1]
        ), path
        assert not re.search(r"(import|from) (streamlit|proci_app)", source), path


def example_in(page):
    names, text = {}, (ROOT / "docs" / page).read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names)
    return names


def test_the_python_examples_in_the_docs_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    result, effect = example_in("reference.md")["result"], example_in("gpi.md")["effect"]
    assert result.adjusted.value > result.measured.value
    assert effect.low < 1 < effect.high


def test_public_names_exist_and_load_lazily():
    assert all(callable(getattr(proci_engine, name)) for name in proci_engine.__all__)
    assert all(callable(getattr(proci_engine.gpi, name)) for name in proci_engine.gpi.__all__)
    script = "import sys, proci_engine, proci_app.command; assert not {'torch', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
