import re
import subprocess
import sys
from pathlib import Path

import proci_engine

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


def test_the_python_example_in_the_docs_runs(monkeypatch):
    root = Path(__file__).parent.parent
    monkeypatch.chdir(root)
    names = {}
    exec(
        re.search(r"```python\n(.*?)```", (root / "docs/reference.md").read_text(encoding="utf-8"), re.DOTALL)[1], names
    )
    assert names["result"].adjusted.value > names["result"].measured.value


def test_public_names_exist_and_load_lazily():
    assert all(callable(getattr(proci_engine, name)) for name in proci_engine.__all__)
    script = "import sys, proci_engine, proci_app.command; assert not {'torch', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
