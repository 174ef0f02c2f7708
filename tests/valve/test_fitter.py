"""The widget without a browser."""

import pytest

import causalnb as cnb


@pytest.fixture
def opened():
    widgets = []

    def open_widget(source, **options):
        widgets.append(cnb.widgets.ValveFitter(source, pace=0, **options))
        return widgets[-1]

    yield open_widget
    for widget in widgets:
        widget.close()


def assert_code_repeats(widget, **names):
    *lines, last = widget.code.splitlines()
    names["cnb"] = cnb
    exec("\n".join(lines), names)
    assert eval(last, names).equals(widget.correction.table)


def test_every_state_can_be_repeated_from_its_code(opened, rows):
    widget = opened(rows, command="command", flow="flow", management={"gv": ([0, 60, 100], [0, 30, 100])})
    widget.run(2)
    assert len(widget.wait().trials) == 2
    assert_code_repeats(widget, data=rows)
    for act, segments in (
        (widget.run, 4),
        (lambda: widget.choose(6), 6),
        (lambda: widget.move_knots([60]), 2),
    ):
        act()
        assert widget.wait().result.segments == segments
        assert_code_repeats(widget, data=rows)


def test_other_tags_drop_the_old_fit_and_its_table(opened, rows):
    widget = opened(rows.assign(falling=-rows.flow))
    assert widget.wait().result is None and widget.code == ""
    widget._picker.command.value, widget._picker.flow.value = "command", "flow"
    widget.run()
    assert widget.wait().correction is not None
    widget._picker.flow.value = "falling"
    with pytest.raises(cnb.DataError):
        widget.wait()
    assert "falls" in widget.error and widget.result is None and widget.correction is None


def test_a_saved_correction_opens_with_its_own_tables(fit, tmp_path):
    made = fit.correct({"gv": ([0, 60, 100], [0, 30, 100])}, points=8)
    correction = cnb.load(made.save(tmp_path / "table.cnb"))
    widget = correction.explore()
    assert widget.correction.table.equals(made.table)
    assert_code_repeats(widget, correction=correction)
    widget.close()


def test_too_few_points_leave_the_curve_and_no_table(opened, fit):
    widget = opened(fit, points=2)
    assert widget.result is fit and widget.correction is None


def test_a_misspelt_option_gets_advice(rows):
    with pytest.raises(cnb.DataError, match="Did you mean 'command'"):
        cnb.widgets.ValveFitter(rows, comand="command")
