"""The one module that needs Matplotlib as it loads. The report never imports it, and so starts sooner."""

from io import BytesIO

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure


class NotebookFigure(Figure):
    """A figure that pyplot does not know, and that a notebook shows even if pyplot was never imported."""

    @classmethod
    def sized(cls, width: float, height: float) -> Figure:
        figure = cls(figsize=(width, height), layout="constrained")
        FigureCanvasAgg(figure)  # scikit-learn's tree plot measures its text before anything is saved.
        return figure

    def _repr_png_(self) -> bytes:
        picture = BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()
