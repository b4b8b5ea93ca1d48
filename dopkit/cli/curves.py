"""A picture of the course of EM."""

import io
from collections.abc import Sequence

from pcfg.em.training import Step


def likelihood_plot(steps: Sequence[Step], best: Step, form: str) -> bytes:
    """A curve for each run, and a dot on the grammar that is kept. Needs matplotlib."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    titles = {"log_likelihood": "Training text", "held_out": "Held-out text"}
    shown = [name for name in titles if getattr(best, name) is not None]
    figure = Figure(figsize=(1 + 4.5 * len(shown), 3.6), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(shown), squeeze=False)[0], shown, strict=True):
        for run in range(1, steps[-1].run + 1):
            axes.plot([getattr(step, name) for step in steps if step.run == run])
        axes.plot(best.iteration, getattr(best, name), "ko", label="kept")
        axes.set(title=titles[name], xlabel="Iteration", ylabel="Log likelihood")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, loc="lower right")
    picture = io.BytesIO()
    figure.savefig(picture, format=form)
    return picture.getvalue()
