"""Look inside a fitted network. The displays need matplotlib; `layer_report` does not."""

from skdnn.inspection._class_activation import ClassActivationDisplay
from skdnn.inspection._feature_maps import FeatureMapDisplay
from skdnn.inspection._findings import Finding
from skdnn.inspection._report import LayerReport, layer_report
from skdnn.inspection._report_display import LayerReportDisplay
from skdnn.inspection._statistics import LayerStatistics
from skdnn.inspection._training_curve import TrainingCurveDisplay

__all__ = [
    "ClassActivationDisplay",
    "FeatureMapDisplay",
    "Finding",
    "LayerReport",
    "LayerReportDisplay",
    "LayerStatistics",
    "TrainingCurveDisplay",
    "layer_report",
]
