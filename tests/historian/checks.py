import numpy as np

nan = np.nan


def holds(history, **columns):
    """The history has just these columns, in this order, with these values."""
    assert list(history.data.columns) == list(columns)
    for tag, values in columns.items():
        np.testing.assert_array_equal(history.data[tag].to_numpy(), np.array(values, float), err_msg=tag)


def times(history, form="%Y-%m-%d %H:%M:%S"):
    return history.data.index.strftime(form).tolist()


def set_aside(history):
    return {(tag, reason): count for tag, reason, count in history.report.set_aside.to_numpy()}
