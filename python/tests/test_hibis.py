"""The installed package, against the command that HIBIS names and against closed forms."""

import copy
import html
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import unittest
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import hibis

CONFIGS = Path(__file__).resolve().parents[2] / "configs"
SIMULATED = {
    "domain": {"points": 32},
    "prior": {"precision": "A"},
    "data": {"truth": "sin(6 * x)", "sigma": 100},
}
KNOWN = {"noise": {"sd": 0.5}, "prior": {"kernel": {"type": "matern", "length": 3}, "tau": 2}}
BLUR = np.array([[1, 0.5, 0], [0.5, 1, 0.5], [0, 0.5, 1], [1, 0, -1]])
MODELLED: dict[str, Any] = {
    "data": {"file": np.array([0.9, 0.2, -0.7, 0.8])},
    "domain": {"points": 3},
    "prior": {"covariance_matrix": np.eye(3), "tau": 1},
    "noise": {"sd": 0.5},
}

needs_arviz = unittest.skipUnless(find_spec("arviz"), "ArviZ is not installed")


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, float_precision="round_trip", dtype={"level": str})


class Test(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(warnings.catch_warnings())
        warnings.simplefilter("ignore", hibis.ResultWarning)

    def command(self, task: str, config: Path) -> Path:
        """On the same OpenBLAS as this process, which under conda is not the system's."""
        blas = re.findall(r"/\S+/libopenblasp?-r[\d.]+so", Path("/proc/self/maps").read_text())
        out = self.scratch / "its"
        subprocess.run(
            [os.environ["HIBIS"], task, config, "--force", "--out", out, "--set=output.plots=none"],
            env={**os.environ, "LD_PRELOAD": " ".join(blas[:1])},
            check=True,
            capture_output=True,
        )
        return out

    def assert_is_folder(self, result: hibis.Result, folder: Path) -> None:
        self.assertEqual(set(result.tables), {path.stem for path in folder.glob("*.csv")})
        for name, table in result.tables.items():
            its = read(folder / f"{name}.csv")
            self.assertEqual(list(table), list(its))
            for column in table:
                assert_array_equal(table[column], its[column], f"{name}.{column}")

    def test_each_task_gives_the_commands_numbers(self) -> None:
        for task, name in [("run", "matrices"), ("design", "design"), ("kernel", "kernel")]:
            with self.subTest(task):
                config = CONFIGS / f"{name}.cfg"
                folder = self.command(task, config)
                self.assert_is_folder(getattr(hibis, task)(config), folder)
                self.assert_is_folder(hibis.load(folder), folder)
                self.assertIn("cost", hibis.check(config, task=task).summary)

    def test_a_table_reads_as_its_csv_file_does(self) -> None:
        rng = np.random.default_rng(1)
        frame = pd.DataFrame(
            {
                "mean": pd.date_range("2020-01-01", periods=24, freq="36h"),
                "soil": pd.Categorical(["clay", 'sand, "wet"', "löss"] * 8),
                "plot": 2**60 + np.arange(24) % 4,
                "depth": pd.array([None, *range(23)], "Int64"),
                "level": rng.normal(size=24),
            }
        )
        frame.loc[3, "mean"], frame.loc[5, "soil"], frame.loc[7, "level"] = pd.NaT, None, np.nan
        frame.to_csv(self.scratch / "a.csv", index=False)
        config = self.scratch / "a.cfg"
        config.write_text(
            'data = { file = "a.csv"; coordinates = "mean"; value = "level"; groups = "plot";'
            ' covariates = ["soil", "depth"]; }; noise.sd = 1; domain.points = 20;'
            " prior = { kernel = { type = matern; length = 0.1; }; tau = 1; group_sd = 1; };"
        )
        folder = self.command("run", config)
        (self.scratch / "a.csv").unlink()
        level = np.ma.array(frame["level"].fillna(9).to_numpy(), mask=frame["level"].isna())
        for table in frame, {**frame, "level": level}, frame.to_records(index=False):
            with self.subTest(type(table)):
                self.assert_is_folder(hibis.run(config, data={"file": table}), folder)

    def test_arrays_give_the_closed_form(self) -> None:
        rng = np.random.default_rng(2)
        K = rng.normal(size=(7, 5)) * (rng.random((7, 5)) < 0.7)
        y, Q = rng.normal(size=7), np.diag([1, 2, 3, 4, 5])
        covariance = np.linalg.inv(4 * K.T @ K + 3 * Q)
        for form in np.array, np.asfortranarray, np.ndarray.tolist, scipy.sparse.csc_matrix:
            with self.subTest(form):
                result = hibis.run(
                    data={"file": np.repeat(y, 2)[::2]},
                    forward={"matrix": form(K)},
                    prior={"precision_matrix": form(Q), "delta": np.float32(3)},
                    noise={"sigma": 4},
                )
                assert_allclose(result.field["mean"], covariance @ K.T @ y * 4, 1e-9)
                assert_allclose(result.field["sd"] ** 2, np.diag(covariance), 1e-9)

    def test_a_function_gives_the_closed_form(self) -> None:
        """Means are held to five Monte Carlo errors at the default ESS of 400."""
        covariance = np.linalg.inv(4 * BLUR.T @ BLUR + np.eye(3))
        sd = np.sqrt(np.diag(covariance))
        for adjoint in (lambda _u, r: BLUR.T @ r), None:
            with self.subTest(adjoint):
                result = hibis.run(**MODELLED, forward={"function": BLUR.dot, "adjoint": adjoint})
                mean = 4 * covariance @ BLUR.T @ MODELLED["data"]["file"]
                assert_allclose(result.field["mean"] / sd, mean / sd, atol=5 / 20)
                assert_allclose(result.field["sd"], sd, rtol=5 / 28)

    def test_a_function_may_fail_at_any_call(self) -> None:
        for error, calls in (OSError("mine"), 0), (KeyboardInterrupt(), 150), (SystemExit(3), 300):
            answers = iter(range(calls))

            def model(u: Any, error: BaseException = error, answers: Any = answers) -> Any:
                if next(answers, None) is None:
                    raise error
                return np.sin(BLUR @ u)

            with self.subTest(error), self.assertRaises(type(error)) as caught:
                hibis.run(**MODELLED, forward={"function": model})
            self.assertIs(caught.exception, error)

    def test_a_bad_function_is_refused(self) -> None:
        for words, forward in [
            (r"shape \(3,\)", {"function": lambda u: u}),
            ("complex", {"function": lambda u: 1j * BLUR @ u}),
            ("returns 1", {"function": lambda _u: None}),
            ("must be functions", {"adjoint": np.dot}),
            ("adjoint", {"function": BLUR.dot, "adjoint": lambda _u, r: 2 * BLUR.T @ r}),
            ("allow", {"library": "model.so"}),
        ]:
            with self.subTest(words), self.assertRaisesRegex(hibis.Error, words):
                hibis.run(**MODELLED, forward=forward)

    def test_keywords_are_laid_over_a_config(self) -> None:
        config = self.scratch / "a.cfg"
        config.write_text('sweep = ({ key = "seed"; values = [1, 2]; }); sampler.chains = 3;')
        name = 'a "b"; \\ é'
        result = hibis.run(
            config,
            sweep=None,
            seed=2**63 + 1,
            domain={"points": np.array([4, 3]), "upper": (9, 9), "lower": 0},
            data={"file": {"x": [1, 2, 3], "y": [4, 1, 2], name: [3, 1, 2]}, "value": name}
            | {"coordinates": pd.Index(["x", "y"])},
            output={"predict": {"x": [2], "y": [2]}},
            **KNOWN,
        )
        self.assertEqual([result.summary[key] for key in ("chains", "points")], [3, [4, 3]])
        self.assertEqual(len(result.predictions["mean"]), 1)
        assert_array_equal(result.data["value"], [3, 1, 2])

    def test_a_saved_result_repeats_without_python(self) -> None:
        result = hibis.run(data={"file": np.sin(np.arange(20.0))}, output={"plots": "none"})
        kept = copy.copy(result)
        del result
        kept.save(self.scratch / "ours")
        self.assert_is_folder(kept, self.command("run", self.scratch / "ours/config.cfg"))
        self.assertEqual(kept.summary, json.loads((self.scratch / "ours/summary.json").read_text()))
        self.assertRaises(hibis.Error, kept.save, self.scratch / "ours")
        kept.save(self.scratch / "ours", replace=True)
        self.assertIsNone(kept._repr_html_())

    @needs_arviz
    def test_arviz_has_the_draws(self) -> None:
        result = hibis.run(**SIMULATED, sampler={"chains": 2, "draws": 300})
        tau = result.to_arviz().posterior["tau"]
        assert_array_equal(tau, result.draws["tau"].reshape(2, 300))

    @needs_arviz
    def test_arviz_leaves_one_out_as_the_closed_form_does(self) -> None:
        """Given the others, y_i misses by (P y)_i / P_ii, with variance 1 / P_ii."""
        import arviz

        rng = np.random.default_rng(3)
        K = rng.normal(size=(30, 20)) * rng.choice([0.05, 3], (30, 1))
        for name, matrix in ("matrix", K), ("grid", np.eye(30)):
            with self.subTest(name):
                P = np.linalg.inv(matrix @ matrix.T + np.eye(30) / 4)
                y = np.linalg.solve(np.linalg.cholesky(P).T, rng.normal(size=30))
                density = (np.log(np.diag(P) / 2 / np.pi) - (P @ y) ** 2 / np.diag(P)) / 2
                result = hibis.run(
                    data={"file": y},
                    forward={"matrix": K} if name == "matrix" else {"operator": 1},
                    prior={"covariance_matrix": np.eye(matrix.shape[1]), "tau": 1},
                    noise={"sd": 0.5},
                    output={"plots": "none"},
                )
                assert_allclose(result.fit["log_density"], density, 1e-4)
                loo = arviz.loo(posterior := result.to_arviz(), pointwise=True)
                assert_allclose(loo.elpd_i, density, atol=0.01)
                self.assertFalse(loo.warning)
                warnings.simplefilter("ignore", RuntimeWarning)
                self.assertEqual(list(arviz.summary(posterior).index), ["noise_sd", "tau"])

    @needs_arviz
    def test_arviz_leaves_one_out_under_any_noise_and_sampler(self) -> None:
        """The same closed form. From 1,000 draws, each density has an error of about 0.02."""
        import arviz

        rng = np.random.default_rng(4)
        K, lags = rng.normal(size=(30, 2)), abs(np.arange(30)[:, None] - np.arange(30))
        maps: dict[str, tuple[dict[str, Any], dict[str, Any], float]] = {
            "exact": ({"matrix": K}, {}, 0.01),
            "iterative": ({"matrix": K}, {"backend": "iterative", "draws": 300}, 0.15),
            "non-linear": ({"matrix": K, "response": "v + 1e-9 * v^3"}, {"draws": 300}, 0.15),
        }
        for correlation in 0, 0.6:
            C = correlation**lags * 1.0
            P = np.linalg.inv(K @ K.T + C / 4)
            y = np.linalg.solve(np.linalg.cholesky(P).T, rng.normal(size=30))
            density = (np.log(np.diag(P) / 2 / np.pi) - (P @ y) ** 2 / np.diag(P)) / 2
            for name, (forward, sampler, tolerance) in maps.items():
                with self.subTest(name, correlation=correlation):
                    result = hibis.run(
                        data={"file": y},
                        forward=forward,
                        prior={"covariance_matrix": np.eye(2), "tau": 1},
                        noise={"sd": 0.5} | ({"covariance_matrix": C} if correlation else {}),
                        sampler=sampler,
                        output={"plots": "none", "log_likelihood": "always"},
                    )
                    loo = arviz.loo(result.to_arviz(), pointwise=True, reff=1)
                    assert_allclose(loo.elpd_i, density, atol=tolerance)

    @needs_arviz
    def test_an_edge_prior_gives_each_datums_log_likelihood(self) -> None:
        """Its mean follows from the field's two moments, here to about 0.03 in 1,000 draws."""
        y = np.repeat([0.0, 2.0], 8) + np.random.default_rng(5).normal(0, 0.5, 16)
        result = hibis.run(
            data={"file": y},
            prior={"differences": "laplace"},
            noise={"sd": 0.5},
            output={"plots": "none"},
        )
        squares = (y - result.field["mean"]) ** 2 + result.field["sd"] ** 2
        found = result.to_arviz()["log_likelihood"]["value"].mean(["chain", "draw"])
        assert_allclose(found, -2 * squares - np.log(np.pi / 2) / 2, atol=0.15)

    @needs_arviz
    def test_many_data_have_a_log_likelihood_only_if_asked(self) -> None:
        x = np.random.default_rng(6).uniform(size=10001)
        for when in "if_cheap", "always":
            result = hibis.run(
                data={"file": {"x": x, "v": np.sin(x)}, "coordinates": "x"},
                domain={"points": 8},
                prior={"precision": "A", "tau": 1},
                noise={"sd": 0.5},
                output={"plots": "none", "log_likelihood": when},
            )
            self.assertIn("log_density", result.fit)
            self.assertEqual("log_likelihood" in result.to_arviz(), when == "always")

    @needs_arviz
    def test_arviz_finds_the_quantities(self) -> None:
        quantities = {"level": "mean(u)", "peak": "max(u)"}
        output = {"plots": "none", "quantities": quantities, "field_draws": 400}
        result = hibis.run(**SIMULATED | {"output": output})
        tree = result.to_arviz()
        u, draws = tree["posterior_field"]["u"], tree["posterior_quantities"]
        assert_allclose(draws["level"], u.mean("x"), atol=1e-12)
        assert_array_equal(draws["peak"], u.max("x"))
        for name, statistics in result.summary["quantities"].items():
            self.assertEqual(tree["quantities"][name].to_series().to_dict(), statistics)

    def test_xarray_finds_each_value_at_its_place(self) -> None:
        result = hibis.run(
            domain={"points": [5, 4, 3], "upper": [1, 2, 3]},
            data={"truth": "x + y * z", "sigma": 100},
            prior={"precision": "A"},
            output={"plots": "none", "field_draws": 2},
        )
        result.save(self.scratch / "out")
        places = {axis: xr.DataArray(result.field[axis]) for axis in "xyz"}
        field = xr.load_dataset(self.scratch / "out/field.nc")
        assert_array_equal(field["sd"].sel(places), result.field["sd"])
        u = xr.load_dataset(self.scratch / "out/posterior.nc", group="posterior_field")["u"]
        assert_array_equal(u.sel(chain=1, draw=2).sel(places), result.field_draws["draw_2"])

    def test_a_notebook_shows_the_report(self) -> None:
        result = hibis.run(**SIMULATED)
        frame = result._repr_html_()
        self.assertEqual(frame.count("<"), 2)
        self.assertIn("data:image/png;base64,", html.unescape(frame))
        self.assertRegex(repr(result), r"(?m)^tau +\d")

    def test_bad_input_raises_an_error(self) -> None:
        cases: list[tuple[str, dict[str, Any]]] = [
            ("absent.cfg", {"config": "absent.cfg"}),
            ("sampler.draws", {"sampler": {"draw": 5}}),
            ("seed", {"seed": float("nan")}),
            ("threads is -1", {"threads": -1}),
            ("null character", {"data": {"value": "a\0b"}}),
            (
                "data.fil cannot be given this DataFrame",
                {"data": {"fil": pd.DataFrame({"a": [1]})}},
            ),
            ("given this function", {"forward": {"operator": lambda u: u}}),
            ("alternatives", {"forward": {"operator": "A", "matrix": np.eye(32)}}),
            ("'b' has the shape", {"data": {"file": {"a": [1, 2], "b": [1]}}}),
            ("0 rows", {"data": {"file": pd.DataFrame()}}),
            ("not 3", {"data": {"file": np.ones((2, 2, 2))}}),
            ("complex", {"data": {"file": np.ones(3, complex)}}),
            ("complex", {"forward": {"matrix": scipy.sparse.eye(3, dtype=complex)}}),
            ("cannot be read", {"data": {"file": [[1, 2], [3]]}}),
            ("cannot be read", {"data": {"file": object()}}),
        ]
        for words, keywords in cases:
            with self.subTest(words), self.assertRaisesRegex(hibis.Error, words):
                hibis.run(**(SIMULATED | keywords))

    def test_an_error_has_its_parts(self) -> None:
        config = self.scratch / "a.cfg"
        config.write_text("\nsampler.draw = 5;")
        with self.assertRaises(hibis.Error) as caught:
            hibis.check(config)
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual(error.where, f"{config}:2")
        self.assertEqual(str(error), f"{error.where}: {error.cause}\n  try: {error.hint}")

    def test_warnings_are_pythons(self) -> None:
        with self.assertWarns(hibis.ResultWarning) as caught:
            hibis.run(**SIMULATED, sampler={"method": "standard", "draws": 20})
        self.assertEqual(caught.filename, __file__)

    def test_ctrl_c_interrupts(self) -> None:
        """Left alone, this would take hours."""
        sent = []

        def press(stage: str, _done: float) -> None:
            if stage == "sampling" and not sent:
                sent.append(os.kill(os.getpid(), signal.SIGINT))

        self.addCleanup(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.alarm(60)
        self.addCleanup(signal.alarm, 0)
        with self.assertRaises(KeyboardInterrupt):
            hibis.run(**SIMULATED, sampler={"method": "standard", "burn_in": 1e9}, progress=press)

    def test_an_exception_in_progress_comes_back_as_itself(self) -> None:
        with self.assertRaises(ZeroDivisionError):
            hibis.run(**SIMULATED, progress=lambda _stage, done: 1 / (1 - done))

    def test_a_forked_child_can_use_threads(self) -> None:
        chains = SIMULATED | {"sampler": {"method": "standard"}, "threads": 2}
        hibis.run(**chains)
        warnings.simplefilter("ignore", DeprecationWarning)
        if (child := os.fork()) == 0:
            try:
                signal.alarm(60)
                hibis.run(**chains)
                os._exit(0)
            finally:
                os._exit(1)
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_xarray_stays_quiet_after_a_save(self) -> None:
        code = (
            "import hibis, xarray;"
            f"hibis.run(**{SIMULATED}, output=dict(plots='none')).save('out');"
            "xarray.load_dataset('out/field.nc')"
        )
        done = subprocess.run([sys.executable, "-c", code], cwd=self.scratch, capture_output=True)
        self.assertEqual((done.returncode, b"HDF5" in done.stderr), (0, False))

    def test_numpy_works_if_hibis_is_imported_first(self) -> None:
        code = "import hibis, numpy; numpy.linalg.inv(numpy.eye(5) + 1)"
        subprocess.run([sys.executable, "-c", code], check=True)
