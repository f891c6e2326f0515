import re

import pytest

from snellen.tasks import TASKS
from tests.manual.pages import PAGES, ROOT, is_shown_by, languages_in, shortened_like
from tests.manual.refresh import refresh
from tests.manual.running import run_page
from tools import draw_metric_figures as figures
from tools.draw_speed_chart import WORKLOADS, read_timings, speed_chart

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@every_page
def test_every_example_runs_and_prints_what_the_page_shows(page):
    text = page.read_text(encoding="utf-8")
    for example, output in run_page(page):
        shown = text[example.output]
        if not is_shown_by(output, shown):
            advice = f"{page.name}, line {example.line}, is out of date. Run: make docs-refresh"
            assert shortened_like(output, shown) == shown, advice
            pytest.fail(advice)


@every_page
def test_no_example_escapes_the_test_and_every_link_has_its_file(page):
    text = page.read_text(encoding="utf-8")
    that_run = {"console", "sh", "pycon", "python"}
    assert languages_in(text) <= that_run | {"csv", "json", "math", "text", "toml", "yaml"}
    prose = re.sub(r"^```.*?^```$", "", text, flags=re.MULTILINE | re.DOTALL)
    assert not re.findall(r"^ {4}(?:snellen|import|from) .*", prose, re.MULTILINE)
    links = re.findall(r"\]\((?!http|#)([^)#]+)", prose)
    assert not [link for link in links if not (page.parent / link).exists()]


@pytest.mark.parametrize("task", TASKS)
def test_the_readme_lists_the_task(task):
    assert f"[`{task}`](docs/" in (ROOT / "README.md").read_text(encoding="utf-8")


def test_a_wrong_output_is_noticed_and_refreshed(tmp_path):
    page = tmp_path / "page.md"
    block = '```pycon\n>>> print("a 1", "b 2", "c 3", "d 4", sep="\\n")\na {}\n...\nd {}\n```\n'
    page.write_text(block.format(7, 8))
    assert refresh(page) == 1
    assert page.read_text() == block.format(1, 4)
    assert refresh(page) == 0


@pytest.mark.parametrize(
    "command",
    ["snellen regression none.csv none.csv", "false", "make nothing", "pip install '.[nothing]'"],
)
def test_a_failing_command_is_noticed(command, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```sh\n{command}\n```\n")
    with pytest.raises(AssertionError):
        run_page(page)


def _scores(figure):
    """The numbers under each of a figure's scored pictures, by metric."""
    captions = [axes.get_xlabel().split() for axes in figure.axes if axes.get_xlabel()]
    return [dict(zip(words[::2], map(float, words[1::2]), strict=True)) for words in captions]


def test_the_figures_show_what_their_page_says():
    tight, loose = _scores(figures.poor_boxes())
    assert tight["AP50"] == loose["AP50"] and tight["AP"] > 4 * loose["AP"]
    no_people, low_horizon = _scores(figures.small_classes())
    assert no_people["pixel_accuracy"] > low_horizon["pixel_accuracy"]
    assert no_people["mIoU"] < low_horizon["mIoU"]
    blurred, sharp = _scores(figures.blur())
    assert blurred["PSNR"] > sharp["PSNR"] and blurred["SSIM"] > sharp["SSIM"]
    unpredicted, near, matched = (note.xy[1] for note in figures.near_miss().axes[0].texts)
    assert near < unpredicted < matched
    fid, kid = (line.get_ydata() for line in figures.sample_count().axes[0].lines)
    assert fid[0] > 20 * fid[-1] > 0 and max(abs(kid)) < 1


def test_the_speed_chart_has_the_ratios_of_the_performance_page():
    table = "| Work | snellen | Fastest peer | Ratio |\n| - | - | - | - |\n"
    table += "| `a/b` | 2 s, 9 MB | other 1 s, 8 MB | **0.5** |\n"
    assert read_timings(table) == {"a/b": ("2 s", "other 1 s", 0.5)}
    assert len(speed_chart().axes[0].patches) == len(WORKLOADS)
