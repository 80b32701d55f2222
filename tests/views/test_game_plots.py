import os
import pickle
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib as mpl
import pytest
from matplotlib.figure import Figure

import poisson_bandits as pb
from poisson_bandits.views.files import save_figure, write_file
from poisson_bandits.views.game_plots import plot_agency, plot_team
from poisson_bandits.views.style import canvas, look, plain


def team(**changes):
    return pb.solve_team(pb.load("example:team").replace(changes), agents=4)


def agency(s=3, h=1, **changes):
    problem = pb.load("example:agency").replace(changes)
    return pb.solve_agency(problem, observer_rewards={"L": s, "H": h})


def test_the_team_plot_draws_the_solution():
    result = team()
    values, shares = plot_team(result).axes
    for line, curve in [
        (values.lines[0], result.value_at),
        (values.lines[1], result.planner_value_at),
        (shares.lines[0], result.share_at),
    ]:
        assert list(line.get_ydata()) == [curve(belief) for belief in line.get_xdata()]
    assert result.upper_cutoff in shares.lines[0].get_xdata()


@pytest.mark.parametrize("changes", [{}, {"H.prior": 0.3}, {"L.reward": 5}, {"H.bad_reward": -2}])
def test_each_point_of_the_agency_plot_lies_in_its_regime(changes):
    [ax] = plot_agency(agency(**changes)).axes
    for point in [(0.1, 3.5), (2.1, 2.5), (2.9, 0.4)]:
        [region] = [patch for patch in ax.patches if patch.get_path().contains_point(point)]
        assert agency(*point, **changes).regime.split("_")[0] in region.get_label().lower()


def test_plots_use_the_axes_given():
    figure = Figure()
    left, right = figure.subfigures(1, 2)
    placed = figure.add_axes((0.1, 0.1, 0.3, 0.3))
    assert plot_team(team(), left.add_subplot()) is plot_agency(agency(), right.add_subplot())
    assert plot_team(team(), placed) is figure
    assert placed.get_position().y1 < figure.axes[-1].get_position().y0 < 0.4


def test_threads_draw_alike_and_change_nothing_global():
    before = dict(mpl.rcParams.copy())
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: plot_team(team())._repr_png_(), range(2))
    assert first == second
    assert first.startswith(b"\x89PNG")
    assert dict(mpl.rcParams.copy()) == before
    assert pickle.loads(pickle.dumps(plot_agency(agency()))).axes


def test_names_stay_text(tmp_path):
    figure, ax = canvas(None)
    ax.plot([0, 1], label=plain(r"_$\nonsense$ \$5"))
    assert len(ax.legend().get_texts()) == 1
    with mpl.rc_context({"svg.fonttype": "none"}):
        save_figure(figure, tmp_path / "names.svg")
    assert r"_$\nonsense$ \$5<" in (tmp_path / "names.svg").read_text(encoding="utf-8")
    assert plain("A very long name, number 2", 13) == "A very…mber 2"


def test_looks_differ():
    assert len({look(index) for index in range(49)}) == 49
    assert all(len(set(part)) == 7 for part in zip(*map(look, range(7)), strict=True))


@pytest.mark.parametrize(
    ("name", "start"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_the_name_sets_the_format(tmp_path, name, start):
    save_figure(Figure(), tmp_path / name)
    assert [path.read_bytes().startswith(start) for path in tmp_path.iterdir()] == [True]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.jpg", r"\.png, \.svg or \.pdf"),
        ("absent/a.png", "Cannot write"),
        ("dir.png", "Cannot write"),
    ],
)
def test_a_bad_path_is_refused(tmp_path, name, message):
    (tmp_path / "dir.png").mkdir()
    with pytest.raises(pb.InputError, match=message):
        save_figure(Figure(), tmp_path / name)
    assert [path.name for path in tmp_path.rglob("*")] == ["dir.png"]


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    write_file(tmp_path / "a.txt", "old")
    monkeypatch.setattr(Path, "replace", fail)
    with pytest.raises(pb.InputError, match="No space left"):
        write_file(tmp_path / "a.txt", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_writing_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "private.txt", tmp_path / "link.txt"
    target.touch(mode=0o600)
    link.symlink_to(target)
    write_file(link, "é")
    assert link.is_symlink()
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == ("é".encode(), 0o600)
