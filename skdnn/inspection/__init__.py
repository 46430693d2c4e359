"""Look inside a fitted network. The displays need matplotlib; the tables do not."""

from skdnn.inspection._class_activation import ClassActivationDisplay
from skdnn.inspection._contribution_display import ContributionDisplay
from skdnn.inspection._contributions import contributions
from skdnn.inspection._feature_maps import FeatureMapDisplay
from skdnn.inspection._findings import Finding
from skdnn.inspection._report import LayerReport, layer_report
from skdnn.inspection._report_display import LayerReportDisplay
from skdnn.inspection._statistics import LayerStatistics
from skdnn.inspection._summary import LayerSummary, Summary, summary
from skdnn.inspection._training_curve import TrainingCurveDisplay

__all__ = [
    "ClassActivationDisplay",
    "ContributionDisplay",
    "FeatureMapDisplay",
    "Finding",
    "LayerReport",
    "LayerReportDisplay",
    "LayerStatistics",
    "LayerSummary",
    "Summary",
    "TrainingCurveDisplay",
    "contributions",
    "layer_report",
    "summary",
]
