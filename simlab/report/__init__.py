"""Self-contained HTML reports of runs and studies."""

from simlab.report.content import ReportFigure
from simlab.report.pages import index_html, report_html

__all__ = ["ReportFigure", "index_html", "report_html"]
