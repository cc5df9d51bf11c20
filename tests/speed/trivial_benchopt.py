"""A benchmark for benchopt with 1,000 runs that do nothing."""

FILES = {
    "objective.py": """
from benchopt import BaseObjective

class Objective(BaseObjective):
    name = "trivial"
    sampling_strategy = "run_once"
    def set_data(self): pass
    def get_objective(self): return {}
    def get_one_result(self): return {"answer": 0}
    def evaluate_result(self, answer): return {"value": answer}
""",
    "datasets/simulated.py": """
from benchopt import BaseDataset

class Dataset(BaseDataset):
    name = "simulated"
    def get_data(self): return {}
""",
    "solvers/constant.py": """
from benchopt import BaseSolver

class Solver(BaseSolver):
    name = "constant"
    parameters = {"number": list(range(1000))}
    def set_objective(self): pass
    def run(self, _): pass
    def get_result(self): return {"answer": 0}
""",
}


def write_benchmark(folder):
    for name, source in FILES.items():
        (folder / "trivial" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "trivial" / name).write_text(source)
    return folder / "trivial"
