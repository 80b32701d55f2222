import pytest
import xarray as xr

import poisson_bandits as pb


@pytest.mark.parametrize("name", ["A/B", "Łódź", "新ライン", "(new)", "x" * 300], ids=range(5))
def test_a_sweep_saves_whatever_the_projects_are_called(tmp_path, name):
    risky = pb.Project(name, prior=0.5, reward=15, good_rate=1, bad_rate=1)
    problem = pb.Problem([pb.Project.safe("L", reward=10), risky], discount_rate=1, note=name)
    key = f"{name}.prior"
    data = pb.sweep(problem, {key: [0.2, 0.9], "L.reward": [9, 10]}, outputs=["value", "run"])
    data.to_netcdf(tmp_path / "a.nc")
    saved = xr.load_dataset(tmp_path / "a.nc")
    assert saved["dim_0"].attrs == {"long_name": key}
    assert saved.rename(dim_0=key).equals(data)
    assert data.run.sel({key: 0.9, "L.reward": 9}) == name == saved.note
    data.sel({key: 0.9}).to_netcdf(tmp_path / "slice.nc")
    assert not data[key].attrs


def test_a_map_saves_too(tmp_path):
    pair = [pb.Project(name, prior=0.5, reward=1, good_rate=1, bad_rate=0) for name in "甲乙"]
    data = pb.policy_map(pb.Problem(pair, discount_rate=1), size=4).to_xarray()
    data.to_netcdf(tmp_path / "a.nc")
    assert (
        xr.load_dataset(tmp_path / "a.nc").rename(dim_0="甲.prior", dim_1="乙.prior").equals(data)
    )


def test_a_saved_sweep_says_how_to_run_it_again(tmp_path):
    problem = pb.load("example:safe-good-news").replace({"H.name": "Łódź"})
    pb.sweep(problem, {"discount_rate": [1, 2]}, tol=1e-4).to_netcdf(tmp_path / "sweep.nc")
    record = xr.load_dataset(tmp_path / "sweep.nc").attrs
    (tmp_path / "again.toml").write_text(record["problem"], encoding="utf-8")
    assert pb.load(tmp_path / "again.toml") == problem
    assert (record["tol"], record["version"]) == (1e-4, pb.__version__)
